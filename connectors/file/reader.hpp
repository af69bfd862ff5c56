#pragma once

#include <string>

#include "connectors/file/file_set.hpp"
#include "connectors/file/row_writer.hpp"

namespace sinkd::file {

/// Gives the logs on the agenda their turns.
class Reader {
 public:
  Reader(const Shape& shape, Ledger& ledger, FileSet& files)
      : shape_(&shape), ledger_(&ledger), files_(&files) {}

  /// Until the batch is full, the agenda is empty or the call is stopped.
  void fill(RowWriter& rows, Instant now, Call& call);

 private:
  void serve(const std::string& path, RowWriter& rows, Instant now, Call& call);
  bool refresh(const std::string& path, const Lineage& lineage, Instant now);

  const Shape* shape_;
  Ledger* ledger_;
  FileSet* files_;
  /// The one log that is in the middle of an archive: that takes memory for as long as it lasts.
  std::string unpacking_;
};

}  // namespace sinkd::file
