#include "connectors/postgres/change_reader.hpp"

#include <fmt/core.h>

namespace sinkd::postgres {
namespace {

/// So that a long run of unwanted changes does not keep a read from returning.
constexpr int most_messages_a_turn = 20'000;

std::unexpected<Error> out_of_order(std::string_view what) {
  return fail(passing_error(fmt::format("the replication stream has {}", what)));
}

/// `has_null` tells whether a null in this field stands for NULL.
std::uint32_t add_cells(Batch& batch, const Shape& shape, Tuple tuple, const auto& has_null) {
  if (tuple.empty()) {
    return Row::no_cells;
  }
  const std::size_t first = batch.cells.size();
  for (const std::size_t place : shape.fields) {
    const Field& field = tuple[place];
    if (field.kind == Field::Kind::text) {
      batch.cells.push_back(batch.store(field.text));
    } else {
      const bool null = field.kind == Field::Kind::null && has_null(place);
      batch.cells.push_back(null ? Cell::null() : Cell::absent());
    }
  }
  shape.convert(batch, first);
  return static_cast<std::uint32_t>(first);
}

/// Notes the columns that have a NULL although the shape allows none. True if there are any.
bool note_nulls(const Shape& shape, Tuple tuple, Tracked& tracked) {
  bool found = false;
  for (std::size_t column = 0; column < shape.fields.size() && !tuple.empty(); ++column) {
    if (tuple[shape.fields[column]].kind == Field::Kind::null &&
        !shape.table->columns[column].nullable) {
      tracked.seen_null.insert(shape.table->columns[column].name);
      found = true;
    }
  }
  return found;
}

}  // namespace

ChangeReader::ChangeReader(const Options& options, Session& control, Roster& roster,
                           WalStream stream, Position& position)
    : options_(options),
      roster_(roster),
      stream_(std::move(stream)),
      position_(position),
      coverage_(control, stream_) {}

Result<Halt> ChangeReader::read(Batch& batch, const Want& want, Lsn limit, Call& call) {
  if (batch.tables.empty()) {
    places_.clear();
  }
  Turn turn{.batch = batch, .want = want, .limit = limit, .call = call};
  for (int count = 0; count < most_messages_a_turn; ++count) {
    if (!transaction_ && position_.lsn >= limit) {
      return Halt::at_limit;
    }
    const Result<std::string_view> bytes = stream_.peek(call);
    if (!bytes || bytes->empty()) {
      return bytes ? Result<Halt>(Halt::quiet) : fail(bytes.error());
    }
    const Result<Message> message = decoder_.decode(*bytes);
    const Outcome outcome =
        message ? std::visit([&](const auto& it) { return this->take(it, turn); }, *message)
                : fail(message.error());
    if (!outcome || *outcome) {
      return outcome ? Result<Halt>(**outcome) : fail(outcome.error());
    }
    stream_.pop();
  }
  return Halt::more;
}

ChangeReader::Outcome ChangeReader::take(Aside /*aside*/, Turn& /*turn*/) {
  return {};
}

ChangeReader::Outcome ChangeReader::take(const Keepalive& keepalive, Turn& turn) {
  if (!transaction_) {
    if (keepalive.sent > turn.limit) {
      return Halt::at_limit;
    }
    position_ = std::max(position_, Position{.lsn = keepalive.sent});
  }
  asked_ = asked_ || keepalive.wants_reply;
  return {};
}

ChangeReader::Outcome ChangeReader::take(const Begin& begin, Turn& turn) {
  if (transaction_) {
    return out_of_order("a transaction within another");
  }
  if (begin.commit >= turn.limit) {
    return Halt::at_limit;
  }
  transaction_ = begin;
  changes_seen_ = 0;
  return {};
}

ChangeReader::Outcome ChangeReader::take(const Commit& commit, Turn& /*turn*/) {
  transaction_.reset();
  position_ = std::max(position_, Position{.lsn = commit.end});
  previous_commit_ = commit.end;
  return {};
}

ChangeReader::Outcome ChangeReader::take(const Relation& relation, Turn& /*turn*/) {
  known_[relation.table] = {.relation = relation};
  return {};
}

/// Each of its tables counts as a change, so that a batch can end between them.
ChangeReader::Outcome ChangeReader::take(const Truncate& truncate, Turn& turn) {
  std::uint64_t number = changes_seen_;
  for (const Oid table : truncate.tables) {
    Outcome outcome =
        step({.op = Op::truncate, .table = table, .lsn = truncate.lsn}, ++number, turn);
    if (!outcome || *outcome) {
      return outcome;
    }
  }
  changes_seen_ = number;
  return {};
}

ChangeReader::Outcome ChangeReader::take(const Change& change, Turn& turn) {
  Outcome outcome = step(change, changes_seen_ + 1, turn);
  changes_seen_ += outcome && !*outcome ? 1 : 0;
  return outcome;
}

ChangeReader::Outcome ChangeReader::step(const Change& change, std::uint64_t number, Turn& turn) {
  if (!transaction_) {
    return out_of_order("a change outside a transaction");
  }
  const Position after{.lsn = transaction_->commit, .changes = number};
  if (after <= position_) {
    return {};
  }
  Tracked* const tracked = roster_.find(change.table);
  const bool ignored = change.op == Op::truncate && options_.ignore_truncate;
  if (tracked != nullptr && tracked->follows(after.lsn)) {
    if (Outcome outcome = ignored ? Outcome() : deliver(change, number, *tracked, turn);
        !outcome || *outcome) {
      return outcome;
    }
    if (change.op == Op::truncate) {
      roster_.truncated(*tracked);
    }
  }
  position_ = after;
  return {};
}

ChangeReader::Outcome ChangeReader::deliver(const Change& change, std::uint64_t number,
                                            Tracked& tracked, Turn& turn) {
  Batch& batch = turn.batch;
  const Result<const Known*> known = shape_for(change, tracked, turn.call);
  if (!known) {
    return fail(known.error());
  }
  const Shape& shape = *(*known)->shape;
  const auto place = places_.find(tracked.record.oid);
  if (is_full(batch, turn.want) ||
      (place != places_.end() && batch.tables[place->second] != shape.table)) {
    return Halt::more;
  }

  Result<std::optional<Change>> wanted = change;
  if (tracked.record.cursor.stage == Cursor::Stage::partial && change.op != Op::truncate) {
    const std::uint64_t repeats = tracked.record.cursor.repeats;
    wanted = coverage_.cut(change, tracked, shape, turn.call);
    if (tracked.record.cursor.repeats != repeats) {
      roster_.cursor_moved(tracked);
    }
  }
  if (!wanted || !*wanted) {
    return wanted ? Outcome() : fail(wanted.error());
  }

  const auto [entry, is_new] = places_.try_emplace(tracked.record.oid, batch.tables.size());
  if (is_new) {
    batch.tables.push_back(shape.table);
  }
  const auto is_known = [&](std::size_t field) {
    return (*known)->relation.in_identity[field] && !has_thin_leaf(tracked);
  };
  batch.rows.push_back(
      {.position = number,
       .log_position = change.lsn,
       .origin = origin_in(batch),
       .table = entry->second,
       .before = add_cells(batch, shape, (*wanted)->before, is_known),
       .after = add_cells(batch, shape, (*wanted)->after, [](std::size_t) { return true; }),
       .op = (*wanted)->op});
  return {};
}

Result<const ChangeReader::Known*> ChangeReader::shape_for(const Change& change, Tracked& tracked,
                                                           Call& call) {
  const auto found = known_.find(change.table);
  const auto fits = [&](Tuple tuple) {
    return tuple.empty() || tuple.size() == found->second.relation.columns.size();
  };
  if (found == known_.end() || !fits(change.before) || !fits(change.after)) {
    return out_of_order("a change that does not fit its table");
  }
  Known& known = found->second;
  const bool whole_before = known.relation.full_identity && tracked.record.leaves.empty();
  const auto has_new_nulls = [&] {
    return note_nulls(*known.shape, change.after, tracked) ||
           (whole_before && note_nulls(*known.shape, change.before, tracked));
  };
  while (!known.shape || known.edition != tracked.edition || has_new_nulls()) {
    Result<Shape> shape = roster_.adopt(tracked, known.relation, call);
    if (!shape) {
      return fail(shape.error());
    }
    known.shape = std::move(*shape);
    known.edition = tracked.edition;
  }
  if (change.op == Op::truncate && change.table != tracked.record.oid) {
    return fail(beyond_repair(options_, tracked.record,
                              "had a partition truncated under that partition's own name"));
  }
  if (!known.shape->identifies && (change.op == Op::update || change.op == Op::remove)) {
    return fail(beyond_repair(options_, tracked.record,
                              "was changed at a time when its replica identity lacked its key"));
  }
  return &known;
}

/// The server pads the old key of such a partition with nulls, and passes it off as a whole row.
bool ChangeReader::has_thin_leaf(const Tracked& tracked) const {
  return std::ranges::any_of(tracked.record.leaves, [&](const auto& leaf) {
    const auto known = known_.find(leaf.first);
    return known != known_.end() && !known->second.relation.full_identity;
  });
}

std::uint32_t ChangeReader::origin_in(Batch& batch) {
  const Lsn commit = transaction_->commit;
  if (std::exchange(last_origin_, commit) != commit || batch.origins.empty()) {
    const std::string id = lsn_text(commit);
    batch.origins.push_back({.id = id,
                             .name = "the transaction " + id,
                             .unit = "change",
                             .transaction = {.id = transaction_->xid,
                                             .unix_microseconds = transaction_->unix_microseconds,
                                             .previous_commit = previous_commit_}});
  }
  return static_cast<std::uint32_t>(batch.origins.size() - 1);
}

}  // namespace sinkd::postgres
