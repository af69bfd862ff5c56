#pragma once

#include <unordered_map>

#include "connectors/postgres/coverage.hpp"
#include "connectors/postgres/roster.hpp"
#include "connectors/sql/batch_room.hpp"

namespace sinkd::postgres {

/// Turns one connection's messages into rows, and moves the position past each.
class ChangeReader {
 public:
  ChangeReader(const Options& options, Session& control, Roster& roster, WalStream stream,
               Position& position);

  /// Does not wait. Leaves the transactions that commit at or after `limit` for later. After an
  /// error, the batch and the position still agree.
  Result<Halt> read(Batch& batch, const Want& want, Lsn limit, Call& call);

  [[nodiscard]] bool in_transaction() const { return transaction_.has_value(); }
  /// The server has asked where we are, as it does before it shuts down.
  bool take_request() { return std::exchange(asked_, false); }
  WalStream& stream() { return stream_; }

 private:
  /// One call to `read`.
  struct Turn {
    Batch& batch;
    const Want& want;
    Lsn limit;
    Call& call;
  };
  /// No value: the message has been dealt with. Else it stays for the next turn.
  using Outcome = Result<std::optional<Halt>>;

  struct Known {
    Relation relation;
    std::optional<Shape> shape;
    std::uint64_t edition = 0;  ///< Of the Tracked that the shape was made from.
  };

  static Outcome take(Aside aside, Turn& turn);
  Outcome take(const Keepalive& keepalive, Turn& turn);
  Outcome take(const Begin& begin, Turn& turn);
  Outcome take(const Commit& commit, Turn& turn);
  Outcome take(const Relation& relation, Turn& turn);
  Outcome take(const Truncate& truncate, Turn& turn);
  Outcome take(const Change& change, Turn& turn);

  /// Delivers the transaction's change of this number, unless it lies behind the position.
  Outcome step(const Change& change, std::uint64_t number, Turn& turn);
  Outcome deliver(const Change& change, std::uint64_t number, Tracked& tracked, Turn& turn);
  Result<const Known*> shape_for(const Change& change, Tracked& tracked, Call& call);
  [[nodiscard]] bool has_thin_leaf(const Tracked& tracked) const;
  std::uint32_t origin_in(Batch& batch);

  const Options& options_;
  Roster& roster_;
  WalStream stream_;
  Position& position_;
  Decoder decoder_;
  Coverage coverage_;
  std::unordered_map<Oid, Known> known_;
  std::unordered_map<Oid, std::uint32_t> places_;  ///< In the tables of the batch being filled.
  std::optional<Begin> transaction_;
  std::uint64_t changes_seen_ = 0;  ///< Of the transaction, wanted or not.
  Lsn previous_commit_ = 0;
  Lsn last_origin_ = 0;
  bool asked_ = false;
};

}  // namespace sinkd::postgres
