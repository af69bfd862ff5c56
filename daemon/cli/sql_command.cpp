#include <fmt/core.h>

#include <cstdlib>
#include <future>
#include <ranges>

#include "config/scalars.hpp"
#include "core/model/text.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/table.hpp"
#include "daemon/service/rows.hpp"

namespace sinkd::cli {
namespace {

namespace json = boost::json;

/// SQLite cannot be interrupted within a call of a function, so the time limit ends the process.
Result<Relation> query_or_exit(const Reader& reader, const std::string& sql, Duration timeout) {
  std::future<Result<Relation>> answer =
      std::async(std::launch::async, [&] { return reader.query(sql); });
  if (answer.wait_for(timeout) == std::future_status::timeout) {
    std::quick_exit(std::to_underlying(
        complain(Exit::timed_out,
                 fmt::format("the query timed out: it ran past its time limit of {}",
                             duration_text(timeout)),
                 {"Give it longer with --timeout, or narrow it with WHERE or LIMIT."})));
  }
  return answer.get();
}

// These two print a row at a time: as text, a result can be many times as large.

void print_as_json(const Relation& relation) {
  const std::vector<std::string> names = distinct_columns(relation);
  fmt::print("[");
  for (std::string_view separator; const SqlRow& values : relation.rows) {
    fmt::print("{}{}", std::exchange(separator, ","), json_text(row_of(values, names)));
  }
  fmt::print("]\n");
}

void print_as_table(const Relation& relation) {
  const std::vector<std::string> names = distinct_columns(relation);
  const auto rows = relation.rows | std::views::transform([&](const SqlRow& values) {
                      return Table::entries(row_of(values, names), names);
                    });
  Table table(names);
  for (const std::vector<Table::Entry>& row : rows) {
    table.make_room_for(row);
  }
  fmt::print("{}", table.text());
  for (const std::vector<Table::Entry>& row : rows) {
    fmt::print("{}", table.line(row));
  }
}

}  // namespace

Exit sql(const Client& client, const Options& options) {
  const Duration timeout = config::parse_duration(options.query_timeout).value_or(Duration::zero());
  if (timeout == Duration::zero()) {
    return complain(Exit::usage,
                    fmt::format("--timeout: '{}' is not a time limit", options.query_timeout),
                    {"Give a duration above zero, like 30s or 5m."});
  }
  const OrExit<DaemonIs> daemon = client.greet();
  if (!daemon) {
    return daemon.error();
  }
  const Result<Relation> relation = query_or_exit(client.reader(*daemon), options.query, timeout);
  if (!relation) {
    return complain(relation.error());
  }
  (options.json ? print_as_json : print_as_table)(*relation);
  return Exit::success;
}

}  // namespace sinkd::cli
