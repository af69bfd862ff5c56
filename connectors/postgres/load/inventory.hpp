#pragma once

#include "connectors/postgres/shape.hpp"

namespace sinkd::postgres {

/// One table of a load, or its query.
struct Item {
  Tracked tracked;  ///< Without its facts, which are large, and no longer needed.
  Listing listing;
  Shape shape;
  /// It has no order in which it could be resumed.
  bool spooled = false;

  [[nodiscard]] bool done() const { return tracked.record.cursor.stage == Cursor::Stage::done; }
};

/// What a load would read, as one snapshot shows it.
struct Inventory {
  /// Begins a read-only transaction, and leaves it open. Until it ends, no item can be altered or
  /// truncated. Reads no row.
  static Result<Inventory> take(Session& session, const Options& options, Call& call);

  ServerIdentity server;
  Lsn log_position = 0;
  Transaction moment;
  std::vector<Item> items;  ///< Those that have no problem, in the order of loading.
  Errors problems;
  std::vector<std::string> warnings;
};

}  // namespace sinkd::postgres
