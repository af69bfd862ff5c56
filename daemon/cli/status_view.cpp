#include "daemon/cli/status_view.hpp"

#include <fmt/core.h>

#include "core/model/text.hpp"
#include "daemon/cli/table.hpp"

namespace sinkd::cli {
namespace {

namespace json = boost::json;

std::string snapshot_text(const json::array& copies) {
  std::uint64_t rows = 0;
  std::uint64_t estimated = 0;
  std::size_t done = 0;
  std::string current;
  for (const json::value& copy : copies) {
    rows += copy.at("rows").to_number<std::uint64_t>();
    estimated += copy.at("rows_estimated").to_number<std::uint64_t>();
    done += copy.at("done").as_bool() ? 1 : 0;
    if (!copy.at("done").as_bool() && (current.empty() || copy.at("rows") != 0)) {
      current = shown(copy.at("table"));
    }
  }
  const std::string share =
      estimated > rows ? fmt::format(" of about {} ({}%)", estimated, 100 * rows / estimated) : "";
  return fmt::format("{} rows{}; {} of {} tables done, now {}", rows, share, done, copies.size(),
                     current);
}

std::string remarks_on(const json::value& row) {
  std::string remarks;
  const auto add = [&](const std::string& label, Colour colour, const std::string& text) {
    remarks += fmt::format("  {} {}\n", painted(label + ":", colour), text);
  };
  json::error_code missing;
  const auto add_each = [&](const std::string& label, Colour colour, std::string_view pointer) {
    if (const json::value* found = row.find_pointer(pointer, missing); found && !found->is_null()) {
      for (const json::value& text : as_rows(*found)) {
        add(label, colour, shown(text));
      }
    }
  };
  add_each(row.at("error").is_null() ? "last error" : "error", Colour::red, "/last_error");
  add_each("hint", Colour::none, "/details/hints");
  add_each("failing since", Colour::none, "/failing_since");
  add_each("next retry", Colour::none, "/next_retry_at");
  if (const json::value* copies = row.find_pointer("/snapshot", missing);
      copies && !copies->as_array().empty()) {
    add("snapshot", Colour::none, snapshot_text(copies->as_array()));
  }
  add_each("busy", Colour::none, "/activity");
  add_each("warning", Colour::yellow, "/warnings");
  if (row.at("lost_bytes") != 0) {
    add("lost", Colour::red,
        size_in(row, "lost_bytes") + " left the source undelivered; see rejected_records");
  }
  if (const json::value* held = row.find_pointer("/held_deleted_bytes", missing);
      held && *held != 0) {
    add("holding", Colour::yellow, size_in(row, "held_deleted_bytes") + " of deleted files");
  }
  return remarks;
}

}  // namespace

std::string size_in(const json::value& row, std::string_view column) {
  return size_text(row.at(column).to_number<std::uint64_t>());
}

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
    if (const std::string remarks = remarks_on(row); !remarks.empty()) {
      footer += fmt::format("\n{}\n{}", painted(shown(row.at("name")), Colour::bold), remarks);
    }
  }
  fmt::print("{}{}", table.text(), footer);
}

}  // namespace sinkd::cli
