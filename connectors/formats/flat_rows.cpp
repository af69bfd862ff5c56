#include "connectors/formats/flat_rows.hpp"

namespace sinkd::formats {

FlatShape::FlatShape(const Table& table, bool with_changes) : has_changes(with_changes) {
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    // A line has the same five columns in every table, and `partial` is not among them.
    if (!holds_lines(table) || table.columns[index].name != "partial") {
      columns.push_back(table.columns[index]);
      sources.push_back(index);
    }
  }
  if (has_changes) {
    columns.push_back({.name = op_field});
  }
}

Outcome FlatEncoder::encode_event(const Event& event, Records& records) {
  Buffer& out = records.bytes;
  const Cells cells = event.after.empty() ? event.before : event.after;
  const bool may_be_unchanged = shape_.has_changes && !event.after.empty();
  const std::size_t start = out.size();
  open_row(out);
  for (std::size_t index = 0; index < shape_.sources.size(); ++index) {
    const Cell cell = cells.empty() ? Cell::null() : cells[shape_.sources[index]];
    Misfit misfit = Misfit::none;
    if (cell.has_value()) {
      misfit = write_value(out, index, event.batch.text(cell));
    } else if (cell == Cell::absent() && may_be_unchanged) {
      misfit = write_placeholder(out, index);
    } else {
      write_null(out, index);
    }
    if (misfit != Misfit::none) {
      return refusal_of(misfit, column(index).name);
    }
  }
  if (shape_.has_changes) {
    write_value(out, shape_.sources.size(), event.letter());
  }
  close_row(out, start);
  records.list.push_back({.value = out.since(start)});
  return std::nullopt;
}

}  // namespace sinkd::formats
