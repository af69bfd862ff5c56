#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "connectors/formats/records.hpp"
#include "core/model/batch.hpp"
#include "core/model/error.hpp"

namespace sinkd::formats {

enum class Format : std::uint8_t {
  json,  ///< An object with the columns in order, or the row's own document.
  text,  ///< The body's bytes, unchanged.
};

/// Turns the rows of one table into records.
class Encoder {
 public:
  virtual ~Encoder() = default;

  /// Adds one record for each row, in order, but stops once `records` holds `enough_bytes`.
  virtual void encode(const Batch& batch, std::span<const Row> rows, std::size_t enough_bytes,
                      Records& records) = 0;
};

/// Fails if the format cannot express the table.
Result<std::unique_ptr<Encoder>> make_encoder(Format format, const Table& table);

}  // namespace sinkd::formats
