#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "connectors/formats/changes.hpp"

namespace sinkd::formats {

/// The columns of a file that holds a table's rows or a log's lines, and where each comes from.
struct FlatShape {
  FlatShape(const Table& table, bool with_changes);

  std::vector<Column> columns;       ///< With `_op` last, if there are changes.
  std::vector<std::size_t> sources;  ///< For each but that, its index in the table.
  bool has_changes;
};

/// What the formats share that write every column of every row, in the `append` envelope.
class FlatEncoder : public ChangeEncoder {
 protected:
  FlatEncoder(KeyWriter key, FlatShape shape)
      : ChangeEncoder(std::move(key)), shape_(std::move(shape)) {}

  [[nodiscard]] const Column& column(std::size_t index) const { return shape_.columns[index]; }

 private:
  virtual void open_row(Buffer& /*out*/) {}
  virtual Misfit write_value(Buffer& out, std::size_t index, std::string_view text) = 0;
  virtual void write_null(Buffer& out, std::size_t index) = 0;
  /// For a large value that an update did not change.
  virtual Misfit write_placeholder(Buffer& out, std::size_t index) = 0;
  /// The row began at `start`.
  virtual void close_row(Buffer& /*out*/, std::size_t /*start*/) {}

  Outcome encode_event(const Event& event, Records& records) final;

  FlatShape shape_;
};

}  // namespace sinkd::formats
