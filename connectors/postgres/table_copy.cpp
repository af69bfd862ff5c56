#include "connectors/postgres/table_copy.hpp"

#include <fmt/core.h>

#include "connectors/postgres/copy_text.hpp"
#include "connectors/postgres/order.hpp"
#include "core/model/text.hpp"

namespace sinkd::postgres {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto working_query = R"(
  SELECT EXISTS (SELECT FROM pg_stat_activity WHERE pid = {} AND state = 'active'
                 AND wait_event IS DISTINCT FROM 'ClientWrite'))";

Edge edge_of(bool first, bool last, TableCopy::Place place) {
  if (last) {
    return place.last ? Edge::last : Edge::last_of_table;
  }
  if (first) {
    return place.first ? Edge::first : Edge::first_of_table;
  }
  return Edge::none;
}

}  // namespace

TableCopy::TableCopy(Round& round, Tracked& tracked, Shape shape, Place place)
    : round_(round),
      tracked_(tracked),
      shape_(std::move(shape)),
      place_(place),
      repeats_to_skip_(tracked.record.cursor.repeats) {}

Result<> TableCopy::start(Call& call) {
  const std::string doing = "copy " + tracked_.record.full_name();
  const Result<> set = round_.view().run(doing, operators_statement(shape_), call);
  return set ? round_.view().send(
                   doing, copy_statement(*tracked_.facts, shape_, tracked_.record.cursor), call)
             : set;
}

Result<Halt> TableCopy::read(Batch& batch, const Want& want, Session& control, Call& call) {
  Result<Halt> halt = fill(batch, want, call);
  if (done() || !batch.rows.empty()) {
    batch.tables = {shape_.table};
  }
  if (batch.rows.empty()) {
    const Result<> excused = halt == Halt::quiet ? excuse_silence(control, call) : Result<>();
    return excused ? halt : fail(excused.error());
  }
  heard_at_ = Clock::now();
  const TableRecord& record = tracked_.record;
  batch.origins = {{.id = fmt::format("copy/{}", record.oid),
                    .name = "the snapshot",
                    .unit = "row",
                    .transaction = round_.moment()}};
  Cursor& cursor = tracked_.record.cursor;
  if (!done() && !shape_.sort_key.empty()) {
    cursor.last.clear();
    for (const Shape::KeyPart& part : shape_.sort_key) {
      cursor.last.emplace_back(batch.text(batch.after(batch.rows.back())[part.column]));
    }
  }
  return halt;
}

Result<Halt> TableCopy::fill(Batch& batch, const Want& want, Call& call) {
  Session& view = round_.view();
  if (!answered_) {
    if (answered_ = view.answered(); !answered_) {
      return Halt::quiet;
    }
    if (const Result<Answers> begun = view.answers(call); !begun) {
      return fail(begun.error());
    }
  }
  while (!is_full(batch, want)) {
    Result<Chunk> chunk = view.receive(call);
    if (!chunk) {
      return fail(chunk.error());
    }
    if (!*chunk && view.copying()) {
      return Halt::quiet;
    }
    flowing_ = true;
    if (const Result<> added = next_ ? add_row(batch, !*chunk) : Result<>(); !added) {
      return fail(added.error());
    }
    next_ = std::move(*chunk);
    if (!next_) {
      tracked_.record.cursor = {.stage = Cursor::Stage::done, .rows = tracked_.record.cursor.rows};
      break;
    }
  }
  return Halt::more;
}

Result<> TableCopy::add_row(Batch& batch, bool last) {
  const std::size_t first_byte = batch.bytes.size();
  const std::size_t first_cell = batch.cells.size();
  const bool hashed = shape_.sort_key.empty();
  if (!decode_copy_line(next_.bytes(), batch) ||
      batch.cells.size() != first_cell + shape_.fields.size() + (hashed ? 1 : 0)) {
    return fail(passing_error(
        fmt::format("a copied row of {} is cut short or malformed", tracked_.record.full_name())));
  }
  if (hashed && !count_hash(batch.text(batch.cells.back()))) {
    heard_at_ = Clock::now();
    batch.bytes.resize(first_byte);
    batch.cells.resize(first_cell);
    return {};
  }
  shape_.convert(batch, first_cell);
  Cursor& cursor = tracked_.record.cursor;
  const bool first = cursor.stage == Cursor::Stage::waiting;
  if (first) {
    cursor.stage = Cursor::Stage::partial;
    cursor.order = shape_.order;
  }
  batch.rows.push_back({.position = ++cursor.rows,
                        .log_position = round_.limit(),
                        .after = static_cast<std::uint32_t>(first_cell),
                        .op = Op::read,
                        .edge = edge_of(first, last, place_)});
  return {};
}

bool TableCopy::count_hash(std::string_view hash) {
  Cursor& cursor = tracked_.record.cursor;
  if (cursor.last.empty() || cursor.last.front() != hash) {
    cursor.last.resize(1);
    cursor.last.front() = hash;
    cursor.repeats = repeats_to_skip_ = 0;
  }
  if (repeats_to_skip_ > 0) {
    --repeats_to_skip_;
    return false;
  }
  ++cursor.repeats;
  return true;
}

Result<> TableCopy::excuse_silence(Session& control, Call& call) {
  if (Clock::now() - heard_at_ < call.patience()) {
    return {};
  }
  const std::string name = tracked_.record.full_name();
  Result<Answer> working =
      control.ask_one("copy " + name, fmt::format(working_query, round_.view().pid()), call);
  if (!working) {
    return fail(working.error());
  }
  if (flowing_ || !working->flag()) {
    return fail(too_slow(
        fmt::format("no row of {} has arrived for {}", name, duration_text(call.patience()))));
  }
  heard_at_ = Clock::now();
  return {};
}

}  // namespace sinkd::postgres
