#pragma once

#include <memory>

#include "connectors/formats/layout.hpp"
#include "core/model/batch.hpp"

namespace sinkd::formats {

/// Writes the `source` of Debezium's envelope, which each of its connectors has in its own form.
/// Most of it is the same for a whole transaction.
class SourceWriter {
 public:
  virtual ~SourceWriter() = default;

  /// For when the buffer is another, or has been cleared.
  virtual void forget() = 0;
  virtual void write(Buffer& out, const Batch& batch, const Row& row) = 0;
};

Schema source_schema(const Table& table);
std::unique_ptr<SourceWriter> make_source_writer(const Options& options, const Table& table);

}  // namespace sinkd::formats
