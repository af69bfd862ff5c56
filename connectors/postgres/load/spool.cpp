#include "connectors/postgres/load/spool.hpp"

#include "connectors/postgres/order.hpp"

namespace sinkd::postgres {
namespace {

/// So that a read returns now and then.
constexpr std::size_t most_bytes_a_turn = 8 << 20;

}  // namespace

Spool::Spool(Session& view, const Listing& table, CopiedRows rows, std::filesystem::path folder)
    : rows_(std::move(rows)),
      preparation_(search_path_statement(rows_.shape())),
      query_(unordered_query(table, rows_.shape())),
      stream_(view, table),
      tape_(sql::Tape::for_query(std::move(folder), table.name)) {}

Result<> Spool::start(Call& call) {
  return stream_.start(preparation_, query_, call);
}

Result<Halt> Spool::read(Batch& batch, const Want& want, Session& control, Call& call) {
  if (!filled()) {
    return fill(control, call);
  }
  const Result<> handed = hand_over(batch, want);
  rows_.label(batch);
  batch.provisional = rows_.tracked().record.cursor.stage != Cursor::Stage::done;
  return handed ? Result<Halt>(Halt::more) : fail(handed.error());
}

Result<Halt> Spool::fill(Session& control, Call& call) {
  for (std::size_t bytes = 0; bytes < most_bytes_a_turn;) {
    const Result<Chunk> chunk = stream_.next(call);
    if (!chunk) {
      return fail(chunk.error());
    }
    if (filled()) {
      return Halt::more;
    }
    if (!*chunk) {
      const Result<> excused = stream_.excuse_silence(control, call);
      return excused ? Result<Halt>(Halt::quiet) : fail(excused.error());
    }
    if (const Result<> added = tape_.append({chunk->bytes()}); !added) {
      return fail(added.error());
    }
    bytes += chunk->bytes().size();
    ++lines_;
  }
  return Halt::more;
}

Result<> Spool::hand_over(Batch& batch, const Want& want) {
  const Cursor& cursor = rows_.tracked().record.cursor;
  while (cursor.rows < lines_ && !is_full(batch, want)) {
    const Result<std::string_view> line = tape_.next();
    const Result<std::size_t> first_cell =
        line ? rows_.decode(*line, 0, batch) : fail(line.error());
    if (!first_cell) {
      return fail(first_cell.error());
    }
    rows_.add(*first_cell, cursor.rows + 1 == lines_, batch);
  }
  if (cursor.rows == lines_) {
    rows_.finish();
  }
  return {};
}

}  // namespace sinkd::postgres
