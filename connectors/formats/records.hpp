#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "connectors/formats/buffer.hpp"
#include "core/model/destination.hpp"

namespace sinkd::formats {

/// One message. A null value makes it a tombstone.
struct Record {
  Range key;
  Range value;
  std::string_view header_name;  ///< A literal. Empty unless it has a header of its own.
  Range header;
  std::size_t row = 0;  ///< Index into Batch::rows. A row can make several records.
};

/// What some rows were turned into.
struct Records {
  Buffer bytes;
  std::vector<Record> list;
  std::vector<Refusal> refusals;  ///< Of the rows that made no record.

  /// Keeps the memory for the next records.
  void clear() {
    bytes.clear();
    list.clear();
    refusals.clear();
  }
};

}  // namespace sinkd::formats
