#include "daemon/cli/remarks.hpp"

#include <fmt/core.h>

#include "core/model/text.hpp"

namespace sinkd::cli {

namespace json = boost::json;

std::string size_in(const json::value& row, std::string_view column) {
  return size_text(row.at(column).to_number<std::uint64_t>());
}

std::optional<Copying> Copying::in(const json::value& row) {
  const json::value* copies = row.as_object().if_contains("snapshot");
  if (copies == nullptr || copies->as_array().empty()) {
    return std::nullopt;
  }
  Copying sum{.tables = copies->as_array().size()};
  for (const json::value& copy : copies->as_array()) {
    const bool done = copy.at("done").as_bool();
    const auto rows = copy.at("rows").to_number<std::uint64_t>();
    sum.rows += rows;
    sum.rows_estimated += done ? rows : copy.at("rows_estimated").to_number<std::uint64_t>();
    sum.tables_done += done ? 1 : 0;
    if (!done && (sum.current_table.empty() || rows != 0)) {
      sum.current_table = shown(copy.at("table"));
    }
  }
  return sum;
}

void Remarks::add(const std::string& label, Colour colour, const std::string& text) {
  lines_ += fmt::format("  {} {}\n", painted(label + ":", colour), text);
}

void Remarks::add_each(const std::string& label, Colour colour, std::string_view pointer) {
  json::error_code missing;
  const json::value* found = row_.find_pointer(pointer, missing);
  if (found != nullptr && !found->is_null()) {
    for (const json::value& text : as_rows(*found)) {
      add(label, colour, shown(text));
    }
  }
}

void Remarks::add_flow() {
  if (const std::optional<Copying> copy = Copying::in(row_)) {
    const std::string share = copy->rows_estimated > copy->rows
                                  ? fmt::format(" of about {} ({}%)", copy->rows_estimated,
                                                100 * copy->rows / copy->rows_estimated)
                                  : "";
    add("snapshot", Colour::none,
        fmt::format("{} rows{}; {} of {} tables done, now {}", copy->rows, share, copy->tables_done,
                    copy->tables, copy->current_table));
  }
  add_each("busy", Colour::none, "/activity");
  add_each("warning", Colour::yellow, "/warnings");
}

std::string Remarks::text() const {
  return lines_.empty()
             ? ""
             : fmt::format("\n{}\n{}", painted(shown(row_.at("name")), Colour::bold), lines_);
}

}  // namespace sinkd::cli
