#pragma once

#include "connectors/iceberg/table/head.hpp"

namespace sinkd::iceberg {

/// A live data file, with the delete files that may apply to it.
struct Part {
  FileRef data;
  Files deletes;

  /// Those that apply to no other file, and so go with it.
  [[nodiscard]] Files own_deletes() const;
  /// At most.
  [[nodiscard]] std::int64_t deleted_rows() const;
};

/// What the current snapshot holds.
struct Contents {
  std::vector<Part> parts;
  Files dangling_deletes;  ///< They apply to nothing any more.
};

/// Fails if any row is deleted by equality.
Result<Contents> contents_of(const Head& head);

/// Cheap where there are none.
Result<> refuse_equality_deletes(const Head& head);

Result<bool> has_data_files(const Head& head);

}  // namespace sinkd::iceberg
