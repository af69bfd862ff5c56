#pragma once

#include <filesystem>
#include <span>

#include "connectors/iceberg/table/contents.hpp"
#include "connectors/iceberg/table/digest.hpp"

namespace sinkd::iceberg {

/// Finds the rows of a table's data files by key. Each file gets an index on the local disk when
/// it is first searched. That is only a cache: what is missing or damaged is made again, and if
/// the disk takes nothing, each search reads the file's key columns.
class KeyIndex {
 public:
  struct Match {
    std::size_t key;  ///< Index into the digests that were sought.
    std::size_t position;
  };

  KeyIndex(const Head& head, Fields key);

  /// `sought` is sorted. Deleted rows match too.
  Result<std::vector<Match>> search(const File& data, std::span<const Digest> sought) const;

  /// Removes the indexes of all other files.
  void keep_only(std::span<const Part> parts) const;

 private:
  [[nodiscard]] bool may_hold(const File& data, std::span<const Digest> sought) const;
  [[nodiscard]] std::string name_for(const File& data) const;
  Result<std::vector<Match>> build_and_search(const File& data,
                                              std::span<const Digest> sought) const;

  const Head& head_;
  Fields key_;
  std::filesystem::path folder_;
};

}  // namespace sinkd::iceberg
