#pragma once

#include <map>

#include "connectors/iceberg/delivery/receipt.hpp"
#include "connectors/iceberg/table/digest.hpp"
#include "connectors/iceberg/table/head.hpp"

namespace sinkd::iceberg {

/// The rows that a commit takes away. It names keys and not positions, since those hold only until
/// someone compacts the table.
struct Removals {
  static constexpr std::uint32_t every_row = std::numeric_limits<std::uint32_t>::max();

  std::vector<int> key;               ///< Field ids.
  std::vector<Digest> digests;        ///< Sorted.
  std::vector<std::uint32_t> counts;  ///< For each, how many rows go.
};

/// What every row is given in a new column, by field id, as text.
using Fills = std::map<int, std::string>;

/// All that one commit does to one table. It is stored as a manifest that no snapshot lists, so
/// that whoever finds its receipt can publish it.
struct Parcel {
  bool truncates = false;
  Fills fills;          ///< Never together with rows.
  Files earlier_files;  ///< The removals apply to these, as to the rest of the table.
  Removals removals;
  Files later_files;
  bool copies_on_write = false;

  [[nodiscard]] std::string bytes(const Metadata& table, const Spec& spec) const;
  /// Throws if it is malformed.
  static Parcel read(std::string_view bytes, const Spec& spec);
};

}  // namespace sinkd::iceberg
