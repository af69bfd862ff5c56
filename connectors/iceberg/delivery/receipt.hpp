#pragma once

#include <string>
#include <vector>

#include "connectors/iceberg/catalog/catalog.hpp"
#include "connectors/iceberg/format/metadata.hpp"

namespace sinkd::iceberg {

/// What the control table keeps of a job's latest commit to one table.
struct Receipt {
  Identifier table;
  std::string uuid;
  SnapshotId snapshot = no_snapshot;  ///< The one that is to publish the parcel.
  /// The table's marker names one of these until then.
  std::vector<SnapshotId> follows;
  bool begins = false;  ///< What the job did to the table before is of no account.
  std::string parcel;
  int spec_id = 0;  ///< Of the parcel's files.

  /// Throws if it is malformed.
  static Receipt read(std::string_view text);
  [[nodiscard]] std::string text() const;
};

}  // namespace sinkd::iceberg
