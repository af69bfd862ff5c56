#include "daemon/cli/verify_view.hpp"

#include <fmt/format.h>

#include "daemon/cli/table.hpp"

namespace sinkd::cli {
namespace {

namespace json = boost::json;

constexpr auto uncompared_kind = "not compared";
constexpr auto note_kind = "note";

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", shown(count), noun, count == 1 ? "" : "s");
}

void print_note(const json::value& row, bool names_table) {
  const bool has_table = names_table && !row.at("table").is_null();
  const json::value& count = row.at("count");
  fmt::print("{}: {}{}{}\n", painted(shown(row.at("kind")), Colour::yellow),
             has_table ? shown(row.at("table")) + ": " : "",
             count.is_null() ? "" : counted(count.to_number<std::uint64_t>(), "record") + ": ",
             shown(row.at("detail")));
}

void print_totals(const std::string& job, const verify::Report& report) {
  std::map<verify::Kind, std::uint64_t> totals;
  std::uint64_t source = 0;
  std::uint64_t destination = 0;
  bool is_partial = false;
  for (const auto& [name, table] : report.tables) {
    source += table.source_records;
    destination += table.destination_records;
    is_partial = is_partial || !table.uncompared.empty();
    for (const auto& [kind, count] : table.totals) {
      totals[kind] += count;
    }
  }
  std::vector<std::string> parts;
  parts.reserve(totals.size());
  for (const auto& [kind, count] : totals) {
    parts.push_back(fmt::format("{} {}", shown(count), name_of(kind)));
  }
  const char* const agreement = is_partial ? "They agree, as far as compared" : "They agree";
  fmt::print("{}: read {} of the source and {} of the destination. {}.\n", job,
             counted(source, "record"), shown(destination),
             parts.empty()
                 ? painted(agreement, Colour::green)
                 : painted(fmt::format("They differ: {}", fmt::join(parts, ", ")), Colour::red));
}

}  // namespace

json::array verification_rows(const std::string& job, const verify::Report& report,
                              const Scrubber& scrubber) {
  json::array rows;
  const auto add = [&](std::string_view table, std::string_view kind, std::string_view record,
                       std::uint64_t count, std::string_view detail) {
    const auto text = [&](std::string_view it) {
      return it.empty() ? json::value() : json::value(scrubber.scrub(it));
    };
    rows.push_back({{"name", job},
                    {"table", text(table)},
                    {"kind", kind},
                    {"record", text(record)},
                    {"count", count == 0 ? json::value() : json::value(count)},
                    {"detail", text(detail)}});
  };
  for (const auto& [name, table] : report.tables) {
    std::map<verify::Kind, std::uint64_t> unlisted = table.totals;
    for (const auto& [kind, record, count, columns] : table.differences) {
      add(name, name_of(kind), record, count,
          columns.empty() ? "" : fmt::format("in {}", fmt::join(columns, ", ")));
      unlisted[kind] -= count;
    }
    for (const auto& [kind, count] : unlisted) {
      if (count > 0) {
        add(name, name_of(kind), "", count, "more, past `--limit`");
      }
    }
    for (const auto& [why, count] : table.uncompared) {
      add(name, uncompared_kind, "", count, why);
    }
    for (const std::string& remark : table.remarks) {
      add(name, note_kind, "", 0, remark);
    }
  }
  for (const std::string& remark : report.remarks) {
    add("", note_kind, "", 0, remark);
  }
  return rows;
}

void print_verification(const std::string& job, const verify::Report& report,
                        const json::array& rows) {
  json::array differences;
  json::array notes;
  for (const json::value& row : rows) {
    const bool is_note = row.at("kind") == uncompared_kind || row.at("kind") == note_kind;
    (is_note ? notes : differences).push_back(row);
  }
  if (!differences.empty()) {
    print_rows(differences, {"kind", "table", "record", "count", "detail"}, false);
  }
  for (const json::value& note : notes) {
    print_note(note, !report.tables.contains(job));
  }
  print_totals(job, report);
}

}  // namespace sinkd::cli
