#include "connectors/file/row_writer.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/model/placeholders.hpp"

namespace sinkd::file {
namespace {

/// The places of the built-in columns. Only container logs have the last two.
namespace column {
constexpr std::size_t message = 0;
constexpr std::size_t offset = 2;
constexpr std::size_t partial = 5;
constexpr std::size_t stream = 6;
constexpr std::size_t time = 7;
}  // namespace column

constexpr std::size_t longest_offset = 20;
constexpr std::size_t smallest_appetite = 4096;

std::size_t column_count(const Shape& shape) {
  return (shape.from_containers() ? column::time : column::partial) + 1 + shape.fields.size();
}

std::string timestamp_now() {
  const auto now = std::chrono::system_clock::now();
  const auto second = std::chrono::floor<std::chrono::seconds>(now);
  return fmt::format("{:%F %T}.{:03}+00", fmt::gmtime(std::chrono::system_clock::to_time_t(second)),
                     std::chrono::floor<Duration>(now - second).count());
}

std::string expanded(std::string_view value, std::string_view host, std::string_view path) {
  return expand(value, {{"{host}", host}, {"{path}", path}});
}

}  // namespace

std::vector<Column> columns_of(const Shape& shape) {
  std::vector<Column> columns{
      {.name = "message", .role = Role::body, .nullable = false},
      {.name = "path", .role = Role::provenance, .nullable = false},
      {.name = "offset", .type = Type::int64, .role = Role::provenance, .nullable = false},
      {.name = "host", .role = Role::provenance, .nullable = false},
      {.name = "timestamp",
       .type = Type::timestamp,
       .role = Role::provenance,
       .nullable = false,
       .precision = 3},
      {.name = "partial", .type = Type::boolean}};
  if (shape.from_containers()) {
    columns.push_back({.name = "stream"});
    columns.push_back({.name = "time"});
  }
  for (const auto& [name, value] : shape.fields) {
    columns.push_back({.name = name});
  }
  return columns;
}

RowWriter::RowWriter(Batch& batch, const Want& want, const Shape& shape, const std::string& node)
    : batch_(&batch),
      shape_(&shape),
      node_(&node),
      max_rows_(want.max_rows),
      max_bytes_(std::max<std::size_t>(want.max_bytes, 1)),
      room_(max_bytes_),
      row_cost_(sizeof(Row) + (column_count(shape) * sizeof(Cell)) + (longest_offset / 2)),
      now_(timestamp_now()) {}

std::size_t RowWriter::appetite() const {
  return std::max(smallest_appetite, room_ / 3 * 2);  // The rest goes to cells and rows.
}

void RowWriter::begin_log(const std::string& path) {
  before_log_ = {.bytes = batch_->bytes.size(),
                 .rows = batch_->rows.size(),
                 .origins = batch_->origins.size()};
  path_ = path;
  true_ = batch_->store("t");
  shared_ = {Cell::absent(),        batch_->store(path), Cell::absent(),
             batch_->store(*node_), batch_->store(now_), Cell::absent()};
  if (shape_->from_containers()) {
    channels_ = {Cell::absent(), batch_->store("stdout"), batch_->store("stderr")};
    shared_.resize(column::time + 1, Cell::absent());
  }
  for (const auto& [name, value] : shape_->fields) {
    shared_.push_back(batch_->store(expanded(value, *node_, path)));
  }
}

void RowWriter::end_log() {
  for (const auto& [cell, document] : std::exchange(repaired_, {})) {
    batch_->cells[cell] = batch_->store(document);
  }
  if (batch_->rows.size() == before_log_.rows) {
    batch_->bytes.resize(before_log_.bytes);
    batch_->origins.resize(before_log_.origins);
  } else {
    // A log of a few short lines can have read, and stored, much more than its rows.
    const std::size_t used = batch_->bytes.size() + (batch_->origins.size() * sizeof(Origin));
    room_ = used >= max_bytes_ ? 0 : std::min(room_, max_bytes_ - used);
  }
}

std::uint32_t RowWriter::add_origin(const std::string& id) {
  batch_->origins.push_back({.id = id, .name = path_, .key = *node_ + ':' + path_});
  return static_cast<std::uint32_t>(batch_->origins.size() - 1);
}

std::span<char> RowWriter::lend(std::size_t size) {
  std::string& bytes = batch_->bytes;
  const std::size_t start = bytes.size();
  const std::size_t most_rows = std::min(size, room_ / row_cost_) + 1;
  bytes.reserve(start + size + (most_rows * longest_offset));
  bytes.resize_and_overwrite(start + size, [&](char*, std::size_t) { return start + size; });
  return std::span(bytes).subspan(start);
}

void RowWriter::add_lent(const Record& record) {
  add(record, {.offset = static_cast<std::uint32_t>(record.text.data() - batch_->bytes.data()),
               .size = static_cast<std::uint32_t>(record.text.size())});
}

void RowWriter::add_copy(const Record& record) {
  add(record, batch_->store(record.text));
}

void RowWriter::add(const Record& record, Cell text) {
  const std::size_t first = batch_->cells.size();
  batch_->cells.insert(batch_->cells.end(), shared_.begin(), shared_.end());
  const std::span cells = std::span(batch_->cells).subspan(first);
  const fmt::format_int offset(record.offset);
  cells[column::message] = text;
  cells[column::offset] = batch_->store({offset.data(), offset.size()});
  if (record.partial) {
    cells[column::partial] = true_;
  }
  if (record.channel != Channel::bare) {
    cells[column::stream] = channels_.at(std::to_underlying(record.channel));
    cells[column::time] = batch_->store(record.time);
  }
  batch_->rows.push_back(
      {.position = record.offset,
       .origin = record.origin,
       .after = static_cast<std::uint32_t>(first),
       .document = shape_->parse == Parse::json && mark_document(record, cells)});
  charge(row_cost_ + record.text.size() + record.time.size());
}

bool RowWriter::mark_document(const Record& record, std::span<Cell> cells) {
  const auto object =
      record.partial || record.continued ? std::nullopt : parser_.object(record.text);
  if (!object) {
    return false;
  }
  Cell& message = cells[column::message];
  if (parser_.repaired()) {
    repaired_.emplace_back(static_cast<std::size_t>(&message - batch_->cells.data()), *object);
    charge(object->size());
  } else {
    message.offset += static_cast<std::uint32_t>(object->data() - record.text.data());
    message.size = static_cast<std::uint32_t>(object->size());
  }
  const std::span fields = cells.last(shape_->fields.size());
  for (std::size_t index = 0; index < fields.size(); ++index) {
    if (parser_.has_key(shape_->fields[index].first)) {
      fields[index] = Cell::absent();
    }
  }
  return true;
}

}  // namespace sinkd::file
