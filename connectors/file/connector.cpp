#include "connectors/file/connector.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <limits>

#include "connectors/file/file_source.hpp"
#include "connectors/file/rereading.hpp"
#include "connectors/file/row_writer.hpp"

namespace sinkd::file {
namespace {

using config::Value;

constexpr std::uint64_t longest_character = 4;
constexpr std::uint64_t largest_max_line = std::uint64_t{64} * 1024 * 1024;

using MakeGlob = Glob (*)(const std::string& pattern, const std::filesystem::path& folder);

std::vector<Glob> read_globs(const Value& list, MakeGlob make) {
  std::vector<Glob> globs;
  for (const Value& item : list.list()) {
    const std::string pattern = item.text();
    if (pattern.empty() || pattern.contains('\0')) {
      item.refuse("this is not a path", "write a glob such as /var/log/app/*.log");
    } else {
      globs.push_back(make(pattern, item.folder()));
    }
  }
  return globs;
}

Selection read_selection(const Value& from) {
  const Value files = from["files"].required();
  if (files && files.list().empty()) {
    files.refuse("the list is empty", "add a glob such as /var/log/app/*.log");
  }
  return {.files = read_globs(files, Glob::anchored),
          .exclude = read_globs(from["exclude"], Glob::floating),
          .rotated = read_globs(from["rotated"], Glob::anchored)};
}

Multiline read_multiline(const Value& value) {
  value.allow_keys({"start", "timeout"});
  const Value start = value["start"].required();
  Multiline multiline{.start = std::make_shared<const RE2>(start.verbatim(), RE2::Quiet)};
  if (!multiline.start->ok()) {
    start.refuse(fmt::format("not a valid regular expression: {}", multiline.start->error()),
                 "use RE2 syntax, which has no look-around and no back-references");
  }
  multiline.timeout = value["timeout"].duration(multiline.timeout);
  return multiline;
}

Shape read_shape(const Value& from) {
  Shape shape;
  shape.parse = from["parse"].keyword<Parse>({{"none", Parse::none},
                                              {"json", Parse::json},
                                              {"cri", Parse::cri},
                                              {"docker", Parse::docker}});
  shape.max_line = from["max_line"].size(shape.max_line, longest_character, largest_max_line);
  if (from["multiline"]) {
    shape.multiline = read_multiline(from["multiline"]);
  }
  const std::vector<Column> built_in = columns_of(shape);
  for (const auto& [name, value] : from["fields"].entries()) {
    if (std::ranges::find(built_in, name, &Column::name) != built_in.end()) {
      value.refuse(fmt::format("'{}' is a built-in field of the record", name),
                   "choose another name");
    }
    shape.fields.emplace_back(name, value.text());
  }
  return shape;
}

Options read_options(const Value& from, Mode mode) {
  from.allow_keys({"files", "exclude", "rotated", "ignore_older", "parse", "multiline", "max_line",
                   "fields", "max_held"});
  Options options{.selection = read_selection(from), .shape = read_shape(from)};
  options.shape.bounded = mode == Mode::load;
  if (const Value age = from["ignore_older"]) {
    options.ignore_older = age.duration({});
  }
  if (const Value limit = from["max_held"]) {
    options.max_held = limit.size(0, 0, std::numeric_limits<std::int64_t>::max());
  }
  return options;
}

SourcePlan plan_source(const config::JobEntry& entry) {
  const Options options = read_options(entry.from, entry.mode);
  return {.system = "file",
          .per_node = true,
          .default_commit_interval = std::chrono::seconds(1),
          .make = [options](const JobContext& job,
                            std::unique_ptr<Source> predecessor) -> std::unique_ptr<Source> {
            if (auto* same_kind = dynamic_cast<FileSource*>(predecessor.get())) {
              same_kind->reconfigure(options, job);
              return predecessor;
            }
            return std::make_unique<FileSource>(options, job, std::chrono::steady_clock::now);
          },
          .reread = std::bind_front(reread, options)};
}

}  // namespace

bool selects(const config::Value& from, const std::string& path) {
  const Selection selection = read_selection(from);
  const auto matches = [&](const Glob& glob) { return glob.matches(path); };
  return std::ranges::any_of(selection.files, matches) &&
         std::ranges::none_of(selection.exclude, matches);
}

config::Endpoints endpoints() {
  return {.source = plan_source};
}

}  // namespace sinkd::file
