#pragma once

#include "connectors/iceberg/delivery/control.hpp"

namespace sinkd::iceberg {

/// The job's latest snapshot of a table. It is one of the table's properties, set in the same
/// commit, and so outlasts the snapshot's expiry.
struct Marker {
  SnapshotId snapshot = no_snapshot;
  std::int64_t sequence = 0;

  static Marker of(const Head& head);
};

/// Fails if the table no longer descends from its marker.
Result<> refuse_rollback(const Head& head);

/// Sees to it that the receipt's parcel is in the table, once. Anyone may call it at any time, a
/// fenced writer too: only the marker decides, and a commit on any other marker is refused.
Result<> publish(Head& head, const Receipt& receipt);

/// Publishes it, and tells the control table.
Result<> settle(Session& session, Control& control, const Receipt& receipt, Call& call);
/// Settles all that it can of earlier writers' commits. Of its errors, one that may pass counts
/// first.
Result<> publish_unsettled(Session& session, Control& control, Call& call);

}  // namespace sinkd::iceberg
