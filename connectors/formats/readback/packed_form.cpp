#include "connectors/formats/readback/packed_form.hpp"

#include <fmt/format.h>

#include "connectors/formats/parquet/packed_cells.hpp"

namespace sinkd::formats {

void PackedForm::store_as(NumberedColumns stored) {
  stored_ = std::move(stored);
  values_.resize(stored_.size());
  for (const NumberedColumn& field : stored_) {
    Buffer out;
    const auto text = has_changes() ? packed_placeholder(field.column) : std::nullopt;
    const bool fits = text && packer_.pack(out, field.column, *text) == Misfit::none;
    placeholders_.emplace_back(fits ? out.text() : "");
  }
}

std::span<const Kept> PackedForm::render(const Batch& batch, const Row& row) {
  const auto cells = batch.after(row);
  return rendering_.make(holding.fields.size(), [&](std::size_t field, Buffer& out) {
    if (!cells[field].has_value() || stored_[field].constant) {
      return Kept::null();
    }
    return packer_.pack(out, stored_[field].column, batch.text(cells[field])) == Misfit::none
               ? Rendering::written()
               : Kept::unfit();
  });
}

void PackedForm::read(Register& found, std::size_t index, std::string_view row,
                      const Place& place) {
  std::string_view cells = cells_of(row);
  for (std::size_t field = 0; field < stored_.size(); ++field) {
    const std::string_view cell = take_cell(cells, stored_[field].column);
    if (value_at<Mark>(cell) == Mark::null) {
      values_[field] = Kept::null();
    } else {
      values_[field] =
          cell == placeholders_[field] ? Kept{.state = Kept::State::unchanged} : Kept::of(cell);
    }
  }
  add(found, index, values_, place);
}

std::string PackedForm::show(std::size_t field, std::string_view bytes) const {
  const Column& column = stored_[field].column;
  const std::string_view value = bytes.substr(sizeof(Mark));
  switch (column.array ? Type::bytes : column.type) {
    case Type::text:
      return std::string(text_in(bytes));
    case Type::boolean:
      return value.front() == 0 ? "f" : "t";
    case Type::int32:
    case Type::date:
      return std::to_string(value_at<std::int32_t>(value));
    case Type::int64:
    case Type::time:
    case Type::local_timestamp:
    case Type::timestamp:
      return std::to_string(value_at<std::int64_t>(value));
    case Type::float32:
      return fmt::to_string(value_at<float>(value));
    case Type::float64:
      return fmt::to_string(value_at<double>(value));
    case Type::decimal:
      return fmt::format("{}e-{}", number_in(value), column.scale.value_or(0));
    default:
      return fmt::format("\\x{:02x}", fmt::join(std::as_bytes(std::span(value)), ""));
  }
}

std::string_view PackedForm::text_in(std::string_view bytes) const {
  return bytes.substr(std::min(bytes.size(), sizeof(Mark) + sizeof(Length)));
}

std::optional<std::int64_t> PackedForm::microseconds_in(std::string_view bytes) const {
  return bytes.size() == sizeof(Mark) + sizeof(std::int64_t)
             ? std::optional(value_at<std::int64_t>(bytes.substr(sizeof(Mark))))
             : FlatForm::microseconds_in(text_in(bytes));
}

}  // namespace sinkd::formats
