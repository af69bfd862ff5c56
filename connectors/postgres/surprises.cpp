#include "connectors/postgres/surprises.hpp"

#include <fmt/core.h>

namespace sinkd::postgres {
namespace {

using Lines = std::vector<std::string>;

void of_selection(const Survey& survey, const Selection& selection, Lines& lines) {
  for (const config::TablePattern& pattern : selection.tables) {
    if (!pattern.literal() && !survey.catalog.has_match(pattern)) {
      lines.push_back(fmt::format("no table matches {} yet", pattern.text()));
    }
  }
  if (lines.empty() && survey.catalog.tables.empty()) {
    lines.emplace_back("no table is left to capture");
  }
  for (const auto& [oid, it] : survey.catalog.listings) {
    if (!it.logged && selection.takes(it.schema, it.name) &&
        survey.find(it.full_name()) == nullptr) {
      lines.push_back(fmt::format("{} is left out, since it is unlogged", it.full_name()));
    }
  }
}

void of_table(const TableFacts& table, const Survey& survey, const Options& options, Lines& lines) {
  const Choice& choice = options.choice_for(table.schema, table.name);
  for (const Attribute& attribute : table.attributes) {
    if (!survey.streams(attribute) && choice.takes(attribute.declaration.name)) {
      lines.push_back(
          fmt::format("the column '{}' of {} is left out, since it is generated and not in the log",
                      attribute.declaration.name, table.full_name()));
    }
  }
  const auto excluded = std::ranges::find_if(table.leaves, [&](const Listing& leaf) {
    return options.selection.excludes(leaf.schema, leaf.name);
  });
  if (excluded != table.leaves.end()) {
    lines.push_back(fmt::format("`exclude` matches {}, but its rows are sent as those of {}",
                                excluded->full_name(), table.full_name()));
  }
}

void of_excluded_columns(const Choice& choice, const Survey& survey, Lines& lines) {
  for (const std::string& column : choice.exclude_columns) {
    const std::string line =
        fmt::format("no table has the column '{}' of `exclude_columns`", column);
    if (!among(lines, line) &&
        std::ranges::none_of(survey.catalog.tables, [&](const TableFacts& table) {
          return table.find(column) != nullptr;
        })) {
      lines.push_back(line);
    }
  }
}

}  // namespace

std::vector<std::string> surprises(const Survey& survey, const Options& options) {
  Lines lines;
  of_selection(survey, options.selection, lines);
  for (const TableFacts& table : survey.catalog.tables) {
    of_table(table, survey, options, lines);
  }
  of_excluded_columns(options.choice, survey, lines);
  for (const auto& [pattern, choice] : options.overrides) {
    if (std::ranges::none_of(survey.catalog.tables, [&](const TableFacts& table) {
          return pattern.matches(table.schema, table.name);
        })) {
      lines.push_back(fmt::format("no captured table matches {} of `overrides`", pattern.text()));
    }
    of_excluded_columns(choice, survey, lines);
  }
  return lines;
}

}  // namespace sinkd::postgres
