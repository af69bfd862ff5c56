#include "daemon/cli/stream_view.hpp"

#include <fmt/core.h>

#include "daemon/cli/progress_bar.hpp"
#include "daemon/cli/remarks.hpp"

namespace sinkd::cli {
namespace {

namespace json = boost::json;

std::string remarks_on_run(const json::value& row) {
  Remarks remarks(row);
  remarks.add_each(row.at("state") == "RUNNING" ? "retrying after" : "error", Colour::red,
                   "/error");
  remarks.add_each(row.at("error").is_null() ? "cause" : "hint", Colour::none, "/details/hints");
  remarks.add_each("failing since", Colour::none, "/failing_since");
  if (row.at("details").is_object() && row.at("details").as_object().contains("finishing")) {
    remarks.add("finishing", Colour::none, "it ends once it has caught up");
  }
  remarks.add_flow();
  return remarks.text();
}

}  // namespace

void print_streams(const json::array& rows, bool json) {
  if (json) {
    print_json(rows);
    return;
  }
  Table table({"name", "mode", "state", "run", "events", "elapsed", "rate", "lag", "replica"});
  std::string footer;
  for (const json::value& row : rows) {
    const Duration elapsed(row.at("elapsed_ms").to_number<std::int64_t>());
    table.add({{.text = shown(row.at("name"))},
               Table::entry(row.at("mode")),
               Table::entry(row.at("state")),
               Table::entry(row.at("run_id")),
               Table::entry(row.at("events")),
               {.text = clock_text(elapsed), .right_aligned = true},
               {.text = shown(row.at("rate")) + "/s", .right_aligned = true},
               {.text = size_in(row, "lag_bytes"), .right_aligned = true},
               Table::entry(row.at("replica_id"))});
    footer += remarks_on_run(row);
  }
  fmt::print("{}{}", table.text(), footer);
}

void print_tables(const json::array& rows, bool json) {
  print_rows(rows, {"name", "run_id", "table_name", "rows", "rows_estimated", "bytes", "lag_bytes"},
             json);
}

}  // namespace sinkd::cli
