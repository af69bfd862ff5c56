#include "connectors/directory/names.hpp"

#include <fmt/chrono.h>
#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <ctime>

#include "core/model/placeholders.hpp"
#include "core/model/text.hpp"

namespace sinkd::directory {
namespace {

constexpr std::size_t longest_unshortened = 104;
constexpr std::size_t stamp_length = std::string_view("20260911T212514616000Z").size();

std::tm utc(Stamp stamp) {
  return fmt::gmtime(std::chrono::system_clock::to_time_t(stamp));
}

std::string name_ending(const JobContext& job, std::string_view extension) {
  return fmt::format("-{}.{}", safe_name(job.progress_key), extension);
}

std::filesystem::path folder_with(const Settings& settings, const Table& table,
                                  std::string_view date, std::string_view run_id) {
  const std::filesystem::path branch =
      expand(settings.branch, {{"{schema}", safe_name(table.schema)},
                               {"{table}", safe_name(table.name)},
                               {"{date}", date},
                               {"{run_id}", run_id}});
  return branch.relative_path() / folder_name(settings, table);
}

}  // namespace

Stamp stamp_now() {
  return std::chrono::floor<Stamp::duration>(std::chrono::system_clock::now());
}

std::string safe_name(std::string_view text) {
  std::string name;
  for (std::string_view rest = text; !rest.empty();) {
    if (name.size() >= longest_unshortened) {
      return fmt::format("{}~{:016x}", name, XXH3_64bits(text.data(), text.size()));
    }
    const std::size_t length = utf8_length(rest);
    const auto first = static_cast<unsigned char>(rest.front());
    const bool unsafe = length == 0 || first < ' ' || first == 0x7f || first == '/' ||
                        (first == '.' && name.empty());
    name += unsafe ? fmt::format("%{:02X}", first) : rest.substr(0, length);
    rest.remove_prefix(unsafe ? 1 : length);
  }
  return name;
}

std::string folder_name(const Settings& settings, const Table& table) {
  const auto first = std::ranges::find_if(settings.overrides, [&](const FolderOverride& entry) {
    return entry.tables.matches(table.schema, table.name);
  });
  return safe_name(expand(first == settings.overrides.end() ? "{table}" : first->name,
                          {{"{schema}", table.schema}, {"{table}", table.name}}));
}

std::filesystem::path folder_of(const Settings& settings, const JobContext& job, const Table& table,
                                Stamp now) {
  const Stamp day = settings.is_load && !job.run_id.empty() ? job.run_started_at : now;
  return folder_with(settings, table, fmt::format("{:%F}", utc(day)), job.run_id);
}

std::filesystem::path folder_pattern(const Settings& settings, const Table& table) {
  return expand(folder_with(settings, table, "{date}", "{run_id}").native(), {{"{date}", "*-*-*"},
                                                                              {"{run_id}", "*"},
                                                                              {"*", "\\*"},
                                                                              {"?", "\\?"},
                                                                              {"[", "\\["},
                                                                              {"\\", "\\\\"}});
}

std::string file_name(const JobContext& job, Stamp stamp, std::string_view extension) {
  return fmt::format("{:%Y%m%dT%H%M%S}{:06}Z{}", utc(stamp),
                     stamp.time_since_epoch().count() % std::micro::den,
                     name_ending(job, extension));
}

std::optional<WallTime> time_in_name(const std::string& name) {
  std::tm time{};
  const char* const fraction = strptime(name.c_str(), "%Y%m%dT%H%M%S", &time);
  if (fraction == nullptr || name.find("Z-sinkd-") != stamp_length - 1) {
    return std::nullopt;
  }
  int milliseconds = 0;
  std::from_chars(fraction, fraction + 3, milliseconds);
  return WallTime(std::chrono::seconds(timegm(&time)) + Duration(milliseconds));
}

std::string_view stamp_in_name(std::string_view name) {
  return name.substr(0, stamp_length);
}

bool is_file_of(const JobContext& job, std::string_view name) {
  return name.find_first_not_of("0123456789TZ") == stamp_length &&
         std::ranges::any_of(formats::file_format_names, [&](std::string_view extension) {
           return name.substr(stamp_length) == name_ending(job, extension);
         });
}

}  // namespace sinkd::directory
