#pragma once

#include <map>
#include <set>
#include <span>

#include "connectors/iceberg/delivery/receipt.hpp"
#include "connectors/iceberg/table/head.hpp"

namespace sinkd::iceberg {

/// A job's control table, which has no rows. Its properties hold the progress and a receipt for
/// each table, so one commit covers all tables, and no expiry or compaction can touch it. A catalog
/// can test only a snapshot, so each writer adds one, and requires it in all its commits.
class Control {
 public:
  explicit Control(Session& session) : session_(session) {}

  Result<Progress> peek(Call& call) const;
  /// Shuts out earlier writers, and their requests that are still on the way.
  Result<Progress> claim(Call& call);
  /// Fails if another writer has claimed it since.
  Result<> confirm(Call& call) const;
  [[nodiscard]] Error fenced() const;

  Result<> commit(const Delta& delta, std::span<const Receipt> receipts, Call& call);

  /// Null if the job has never committed to it.
  [[nodiscard]] const Receipt* receipt_for(const Identifier& table) const;
  /// Those whose parcels may not have been published.
  [[nodiscard]] std::vector<Receipt> unsettled() const;
  void settled(const Identifier& table);

 private:
  [[nodiscard]] Result<> require_known_format(const Metadata& table) const;
  void read_receipts(const Metadata& table);
  [[nodiscard]] json::array updates_for(const Delta& delta,
                                        std::span<const Receipt> receipts) const;

  Session& session_;
  std::string uuid_;
  SnapshotId claim_ = no_snapshot;
  std::map<std::string, Receipt> receipts_;  ///< By the tag of their table, as is the next.
  std::set<std::string> unsettled_;
};

}  // namespace sinkd::iceberg
