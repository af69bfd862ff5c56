#include "connectors/postgres/table_copy.hpp"

#include <fmt/format.h>

#include "connectors/postgres/copy_text.hpp"
#include "connectors/postgres/order.hpp"
#include "core/model/text.hpp"

namespace sinkd::postgres {
namespace {

constexpr std::size_t longest_quoted_value = 100;

Edge edge_of(bool first, bool last, const CopiedRows::Place& place) {
  if (last) {
    return place.last ? Edge::last : Edge::last_of_table;
  }
  if (first) {
    return place.first ? Edge::first : Edge::first_of_table;
  }
  return Edge::none;
}

}  // namespace

Result<std::size_t> CopiedRows::decode(std::string_view line, std::size_t extras,
                                       Batch& batch) const {
  const std::size_t first_cell = batch.cells.size();
  if (!decode_copy_line(line, batch) ||
      batch.cells.size() != first_cell + shape_.fields.size() + extras) {
    return fail(passing_error(
        fmt::format("a copied row of {} is cut short or malformed", tracked_.record.full_name())));
  }
  return first_cell;
}

void CopiedRows::add(std::size_t first_cell, bool last, Batch& batch) {
  shape_.convert(batch, first_cell);
  Cursor& cursor = tracked_.record.cursor;
  const bool first = cursor.stage == Cursor::Stage::waiting;
  if (first) {
    cursor.stage = Cursor::Stage::partial;
    cursor.order = shape_.order;
  }
  batch.rows.push_back({.position = ++cursor.rows,
                        .log_position = place_.log_position,
                        .after = static_cast<std::uint32_t>(first_cell),
                        .op = Op::read,
                        .edge = edge_of(first, last, place_)});
}

void CopiedRows::finish() {
  tracked_.record.cursor = {.stage = Cursor::Stage::done, .rows = tracked_.record.cursor.rows};
}

void CopiedRows::label(Batch& batch) const {
  batch.tables = {shape_.table};
  batch.origins = {{.id = fmt::format("copy/{}", tracked_.record.oid),
                    .name = "the snapshot",
                    .unit = "row",
                    .transaction = place_.moment}};
}

TableCopy::TableCopy(Session& view, const Listing& table, CopiedRows rows)
    : rows_(std::move(rows)),
      preparation_(search_path_statement(rows_.shape())),
      query_(ordered_query(table, rows_.shape(), cursor())),
      stream_(view, table),
      repeats_to_skip_(cursor().repeats) {}

Result<> TableCopy::start(Call& call) {
  return stream_.start(preparation_, query_, call);
}

Result<Halt> TableCopy::read(Batch& batch, const Want& want, Session& control, Call& call) {
  Result<Halt> halt = fill(batch, want, call);
  if (done() || !batch.rows.empty()) {
    rows_.label(batch);
  }
  if (batch.rows.empty()) {
    const Result<> excused =
        halt == Halt::quiet ? stream_.excuse_silence(control, call) : Result<>();
    return excused ? halt : fail(excused.error());
  }
  if (!done() && !dear_to_resume()) {
    cursor().last.clear();
    for (const Shape::KeyPart& part : rows_.shape().sort_key) {
      cursor().last.emplace_back(batch.text(batch.after(batch.rows.back())[part.column]));
    }
  }
  return halt;
}

Result<Halt> TableCopy::fill(Batch& batch, const Want& want, Call& call) {
  while (!is_full(batch, want)) {
    Result<Chunk> chunk = stream_.next(call);
    if (!chunk) {
      return fail(chunk.error());
    }
    if (!*chunk && !stream_.ended()) {
      return Halt::quiet;
    }
    if (const Result<> added = next_ ? add_row(batch, !*chunk) : Result<>(); !added) {
      return fail(added.error());
    }
    next_ = std::move(*chunk);
    if (!next_) {
      rows_.finish();
      break;
    }
  }
  return Halt::more;
}

Result<> TableCopy::add_row(Batch& batch, bool last) {
  const std::size_t first_byte = batch.bytes.size();
  const bool hashed = dear_to_resume();
  const bool unproven = rows_.shape().unproven_key;
  const Result<std::size_t> first_cell =
      rows_.decode(next_.bytes(), hashed || unproven ? 1 : 0, batch);
  if (!first_cell) {
    return fail(first_cell.error());
  }
  if (hashed && !count_hash(batch.text(batch.cells.back()))) {
    batch.bytes.resize(first_byte);
    batch.cells.resize(*first_cell);
    return {};
  }
  if (Result<> sound = unproven ? verify_key(batch, *first_cell) : Result<>(); !sound) {
    return sound;
  }
  rows_.add(*first_cell, last, batch);
  return {};
}

bool TableCopy::count_hash(std::string_view hash) {
  Cursor& it = cursor();
  if (it.last.empty() || it.last.front() != hash) {
    it.last.resize(1);
    it.last.front() = hash;
    it.repeats = repeats_to_skip_ = 0;
  }
  if (repeats_to_skip_ > 0) {
    --repeats_to_skip_;
    return false;
  }
  ++it.repeats;
  return true;
}

Result<> TableCopy::verify_key(const Batch& batch, std::size_t first_cell) const {
  const Shape& shape = rows_.shape();
  const auto cell = [&](const Shape::KeyPart& part) {
    return batch.cells[first_cell + part.column];
  };
  const bool whole = std::ranges::all_of(shape.sort_key, &Cell::has_value, cell);
  if (whole && batch.text(batch.cells.back()) == "f") {
    return {};
  }
  Names key;
  for (const Shape::KeyPart& part : shape.sort_key) {
    const std::string_view value = cell(part).has_value() ? batch.text(cell(part)) : "NULL";
    key.push_back(fmt::format("{}={}", shape.table->columns[part.column].name,
                              printable(value.substr(0, longest_quoted_value))));
  }
  return fail(lasting_error(
      fmt::format(
          "the key of {} {} ({}), so a resumed load would lose rows", tracked().record.full_name(),
          whole ? "is not unique: several rows have" : "is NULL in a row", fmt::join(key, ", ")),
      {"Set `key` to columns that are unique and never NULL, or remove it. Then start again with "
       "`--fresh`."}));
}

}  // namespace sinkd::postgres
