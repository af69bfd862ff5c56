#include "daemon/cli/status_view.hpp"

#include <fmt/core.h>

#include "daemon/cli/remarks.hpp"

namespace sinkd::cli {
namespace {

namespace json = boost::json;

std::string remarks_on(const json::value& row) {
  Remarks remarks(row);
  remarks.add_each(row.at("error").is_null() ? "last error" : "error", Colour::red, "/last_error");
  remarks.add_each("hint", Colour::none, "/details/hints");
  remarks.add_each("failing since", Colour::none, "/failing_since");
  remarks.add_each("next retry", Colour::none, "/next_retry_at");
  remarks.add_flow();
  if (row.at("lost_bytes") != 0) {
    remarks.add("lost", Colour::red,
                size_in(row, "lost_bytes") + " left the source undelivered; see rejected_records");
  }
  if (const json::value* held = row.as_object().if_contains("held_deleted_bytes");
      held != nullptr && *held != 0) {
    remarks.add("holding", Colour::yellow,
                size_in(row, "held_deleted_bytes") + " of deleted files");
  }
  return remarks.text();
}

}  // namespace

void print_statuses(const json::array& rows, bool json) {
  if (json) {
    print_json(rows);
    return;
  }
  Table table({"name", "type", "status", "since", "replica", "hydrated", "rate", "lag"});
  std::string footer;
  for (const json::value& row : rows) {
    table.add({{.text = shown(row.at("name"))},
               Table::entry(row.at("type")),
               Table::entry(row.at("status")),
               Table::entry(row.at("last_status_change_at")),
               Table::entry(row.at("replica_id")),
               {.text = row.at("hydrated") == 0 ? "no" : "yes"},
               {.text = shown(row.at("rate")) + "/s", .right_aligned = true},
               {.text = size_in(row, "lag_bytes"), .right_aligned = true}});
    footer += remarks_on(row);
  }
  fmt::print("{}{}", table.text(), footer);
}

}  // namespace sinkd::cli
