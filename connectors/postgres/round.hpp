#pragma once

#include "connectors/postgres/catalog.hpp"
#include "connectors/postgres/slot.hpp"

namespace sinkd::postgres {

/// A view of the database that shows exactly the transactions before one place in the log.
class Round {
 public:
  static Result<Round> begin(const Options& options, Session& control, SlotPatience& patience,
                             Call& call);

  /// Does not wait. True once the view can be read.
  Result<bool> prepare(Session& control, Call& call);
  void wait(Duration longest, const std::stop_token& stop) const;
  [[nodiscard]] std::string activity() const;

  /// The view's place; until that is known, one before it.
  [[nodiscard]] Lsn limit() const { return maker_ ? maker_->horizon() : place_; }
  [[nodiscard]] const Transaction& moment() const { return moment_; }

  /// Keeps the table as it is until the next call, which lets go of it. False if it has been
  /// altered or rewritten since the view was taken, and would read wrong.
  Result<bool> hold(const Listing& table, Session& control, Call& call);
  Session& view() { return *view_; }

 private:
  Round(const Options& options, SlotMaker maker)
      : server_(options.server), maker_(std::move(maker)) {}
  Result<> import(const SlotMaker::Made& made, Call& call);

  Server server_;
  std::optional<SlotMaker> maker_;
  std::optional<Session> view_;
  Lsn place_ = 0;
  Transaction moment_;
  std::string settling_query_;  ///< Until it has returned true.
};

}  // namespace sinkd::postgres
