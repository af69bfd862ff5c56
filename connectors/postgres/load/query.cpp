#include "connectors/postgres/load/query.hpp"

#include <fmt/core.h>

#include "connectors/postgres/errors.hpp"

namespace sinkd::postgres {
namespace {

constexpr std::string_view syntax_error = "42601";
constexpr std::string_view feature_not_supported = "0A000";

std::string doing(const Listing& result) {
  return fmt::format("read the query '{}'", result.name);
}

/// Leaves out a final semicolon, and what follows it. The server alone knows which semicolons are
/// within a string or a comment, so it is asked for the longest part that fits in parentheses.
Result<> enclose(Session& session, Listing& result, Call& call) {
  Result<> fine = session.run(doing(result), "SAVEPOINT enclosing", call);
  while (fine) {
    const Result<std::vector<Declaration>> parsed =
        session.result_columns(doing(result), "SELECT FROM " + result.own_rows_sql(), call);
    if (parsed) {
      return {};
    }
    if (session.sqlstate() != syntax_error) {
      Error error = parsed.error();
      if (session.sqlstate() == feature_not_supported) {
        error.hints = {"A load runs read-only, so its query may not change data."};
      }
      return fail(std::move(error));
    }
    const std::size_t semicolon = result.query.rfind(';');
    if (semicolon == std::string::npos || semicolon == 0) {
      return fail(lasting_error(
          fmt::format("cannot {}: it is not a SELECT, and a query runs read-only", doing(result)),
          {"Write one statement that starts with SELECT, WITH, VALUES or TABLE."}));
    }
    result.query.resize(semicolon);
    fine = session.run(doing(result), "ROLLBACK TO enclosing", call);
  }
  return fine;
}

Result<> add_column(TableFacts& result, const Declaration& column, const Types& types) {
  const bool unnamed = column.name == "?column?";
  if (unnamed || result.find(column.name) != nullptr) {
    return fail(lasting_error(
        fmt::format("column {} of the query '{}' has {}", result.attributes.size() + 1, result.name,
                    unnamed ? "no name" : fmt::format("the duplicate name '{}'", column.name)),
        {"Give it a name of its own with AS."}));
  }
  result.attributes.push_back(
      {.declaration = column, .base = types.base(column.type), .column = types.column(column)});
  return {};
}

}  // namespace

Result<TableFacts> examine_query(Session& session, const Query& query, Call& call) {
  TableFacts result{{.name = query.name, .kind = 'v', .query = query.text}};
  Result<> fine = session.run(doing(result), "SET LOCAL search_path TO DEFAULT", call);
  // Text that passes for one whole statement cannot close the parentheses that are put around it.
  const Result<std::vector<Declaration>> columns =
      fine ? session.result_columns(doing(result), query.text, call) : fail(fine.error());
  if (!columns) {
    return fail(columns.error());
  }
  std::set<Oid> used_types;
  for (const Declaration& column : *columns) {
    used_types.insert(column.type);
  }
  fine = enclose(session, result, call);
  fine = fine ? session.run(doing(result), "SET LOCAL search_path = ''", call) : fine;
  const Result<Types> types = fine ? Types::load(session, used_types, call) : fail(fine.error());
  if (!types) {
    return fail(types.error());
  }
  for (const Declaration& column : *columns) {
    if (const Result<> added = add_column(result, column, *types); !added) {
      return fail(added.error());
    }
  }
  return result;
}

}  // namespace sinkd::postgres
