#include "connectors/formats/changes.hpp"

#include <algorithm>
#include <utility>

namespace sinkd::formats {
namespace {

/// An Avro key's bytes hold the id of its schema, which a new label must therefore not change.
void drop_labels(Schema& schema) {
  std::erase_if(schema.parameters, [](const auto& entry) { return entry.first == "allowed"; });
  std::ranges::for_each(schema.parts, drop_labels);
}

}  // namespace

KeyWriter::KeyWriter(const Options& options, const Table& table)
    : columns_(table.key),
      fields_(table, table.key, Fields::Optional::no_others, options,
              syntax_of(Part::key, options)),
      as_text_(options.format == Format::text && table.key.size() == 1) {}

Result<KeyWriter> KeyWriter::make(const Options& options, const Table& table,
                                  const Registrar& registrar) {
  KeyWriter writer(options, table);
  if (table.key.empty()) {
    return writer;
  }
  Schema schema = writer.fields_.schema(schema_name(options, table, "Key"));
  if (options.format == Format::avro) {
    drop_labels(schema);
  }
  auto frame = frame_of(Part::key, schema, options, registrar);
  if (!frame) {
    return fail(frame.error());
  }
  writer.frame_ = std::move(*frame);
  return writer;
}

Outcome KeyWriter::write(Buffer& out, const Batch& batch, Cells cells, Range& key) const {
  if (columns_.empty() || cells.empty()) {
    return std::nullopt;
  }
  const std::size_t start = frame_.open(out);
  Outcome outcome;
  if (const Cell cell = cells[columns_.front()]; as_text_ && cell.has_value()) {
    out.append(batch.text(cell));
  } else {
    outcome = fields_.write(out, batch, cells, Absent::refuse);
  }
  key = frame_.close(out, start);
  return outcome;
}

bool KeyWriter::differs(const Batch& batch, Cells before, Cells after) const {
  return std::ranges::any_of(columns_, [&](std::size_t column) {
    const Cell old = before[column];
    const Cell fresh = after[column];
    if (old.has_value() && fresh.has_value()) {
      return batch.text(old) != batch.text(fresh);
    }
    return old != fresh && old != Cell::absent();
  });
}

std::string_view Event::letter() const {
  return std::string_view("rcudt").substr(std::to_underlying(op), 1);
}

Outcome ChangeEncoder::encode_row(const Batch& batch, const Row& row, Records& records) {
  const Cells before = row.before == Row::no_cells ? Cells() : batch.before(row);
  const Cells after = row.after == Row::no_cells ? Cells() : batch.after(row);
  if (row.op != Op::update || before.empty() || !key_.differs(batch, before, after)) {
    return encode_with_key(
        {.batch = batch, .row = row, .op = row.op, .before = before, .after = after}, records);
  }
  Outcome outcome = encode_with_key(
      {.batch = batch, .row = row, .op = Op::remove, .before = before, .other = after}, records);
  return outcome
             ? outcome
             : encode_with_key(
                   {.batch = batch, .row = row, .op = Op::insert, .after = after, .other = before},
                   records);
}

Outcome ChangeEncoder::encode_with_key(Event event, Records& records) {
  const Cells keyed = event.op == Op::remove ? event.before : event.after;
  if (Outcome outcome = key_.write(records.bytes, event.batch, keyed, event.key)) {
    return outcome;
  }
  return encode_event(event, records);
}

}  // namespace sinkd::formats
