#include "connectors/formats/encoder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "connectors/formats/json_encoder.hpp"

namespace sinkd::formats {
namespace {

class TextEncoder final : public Encoder {
 public:
  explicit TextEncoder(std::size_t column) : column_(column) {}

  void encode(const Batch& batch, std::span<const Row> rows, std::size_t enough_bytes,
              Records& records) override {
    for (; !rows.empty() && records.bytes() < enough_bytes; rows = rows.subspan(1)) {
      const Cell cell = batch.cells[rows.front().after + column_];
      const std::string_view body = cell.has_value() ? batch.text(cell) : "";
      records.end_record(std::ranges::copy(body, records.begin_record(body.size())).out);
    }
  }

 private:
  std::size_t column_;
};

}  // namespace

Result<std::unique_ptr<Encoder>> make_encoder(Format format, const Table& table) {
  if (format == Format::json) {
    return std::make_unique<JsonEncoder>(table);
  }
  const auto body = std::ranges::find(table.columns, Role::body, &Column::role);
  if (body == table.columns.end()) {
    return fail({.system = "sinkd",
                 .cause = fmt::format("'{}' has no column for `format: text` to send", table.name),
                 .hints = {"Use `format: json`"},
                 .recovery = Recovery::needs_operator});
  }
  return std::make_unique<TextEncoder>(body - table.columns.begin());
}

}  // namespace sinkd::formats
