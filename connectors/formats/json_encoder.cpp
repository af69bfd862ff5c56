#include "connectors/formats/json_encoder.hpp"

#include <algorithm>
#include <string_view>

#include "connectors/formats/json_string.hpp"

namespace sinkd::formats {
namespace {

char* write_raw(char* out, std::string_view text) {
  return std::ranges::copy(text, out).out;
}

std::string label_of(std::string_view name) {
  std::string label(json_string_room(name.size()), '\0');
  label.resize(static_cast<std::size_t>(write_json_string(label.data(), name) - label.data()));
  return label + ':';
}

/// An object up to the end of its last member, ready to take more.
std::string_view left_open(std::string_view object) {
  object.remove_suffix(1);
  return object.substr(0, object.find_last_not_of(" \t\r\n") + 1);
}

}  // namespace

JsonEncoder::JsonEncoder(const Table& table) {
  for (const Column& column : table.columns) {
    if (column.role == Role::body) {
      body_ = members_.size();
    }
    members_.push_back({.label = label_of(column.name),
                        .quoted = column.type == Type::text || column.type == Type::timestamp,
                        .role = column.role});
    frame_room_ += members_.back().label.size() + std::string_view(",null").size();
  }
}

void JsonEncoder::encode(const Batch& batch, std::span<const Row> rows, std::size_t enough_bytes,
                         Records& records) {
  // In another batch the same cell is another value.
  for (Member& member : members_) {
    member.latest = Cell::absent();
  }
  for (; !rows.empty() && records.bytes() < enough_bytes; rows = rows.subspan(1)) {
    encode_row(batch, rows.front(), records);
  }
}

void JsonEncoder::encode_row(const Batch& batch, const Row& row, Records& records) {
  const std::span cells(&batch.cells[row.after], members_.size());
  std::size_t room = frame_room_;
  for (const Cell cell : cells) {
    room += json_string_room(cell.size);
  }
  char* out = records.begin_record(room);
  const std::string_view document = row.document ? batch.text(cells[body_]) : "{}";
  const std::string_view opening = left_open(document);
  out = write_raw(out, opening);
  const char* const bare = out;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    Member& member = members_[column];
    if (cells[column] == Cell::absent() || (row.document && member.role != Role::value)) {
      continue;
    }
    if (out[-1] != '{') {
      *out++ = ',';
    }
    out = member.write(out, batch, cells[column], records);
  }
  // A document that gains nothing keeps its every byte.
  records.end_record(write_raw(out, out == bare ? document.substr(opening.size()) : "}"));
}

char* JsonEncoder::Member::write(char* out, const Batch& batch, Cell cell, const Records& records) {
  if (cell == latest) {
    return write_raw(out, {records.data() + latest_offset, latest_size});
  }
  const char* const start = out;
  out = write_raw(out, label);
  if (!cell.has_value()) {
    out = write_raw(out, "null");
  } else if (quoted) {
    out = write_json_string(out, batch.text(cell));
  } else {
    out = write_raw(out, batch.text(cell));
  }
  latest = cell;
  latest_offset = static_cast<std::size_t>(start - records.data());
  latest_size = static_cast<std::size_t>(out - start);
  return out;
}

}  // namespace sinkd::formats
