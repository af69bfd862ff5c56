#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "connectors/formats/options.hpp"
#include "connectors/formats/records.hpp"
#include "core/model/batch.hpp"
#include "core/model/error.hpp"

namespace sinkd::formats {

/// Turns the rows of one table into records. For use on one thread.
class Encoder {
 public:
  virtual ~Encoder() = default;

  /// Encodes some of the batch's rows in order, until `records` holds `enough_bytes`. Says how many
  /// it got through. A row makes all its records, or none and a refusal.
  std::size_t encode(const Batch& batch, std::span<const Row> rows, std::size_t enough_bytes,
                     Records& records);

 private:
  /// The next rows may be of another batch, and go to another buffer.
  virtual void begin_run() {}
  virtual std::optional<Refusal> encode_row(const Batch& batch, const Row& row,
                                            Records& records) = 0;
};

/// The first rows, as far as they share their table.
std::span<const Row> first_run(std::span<const Row> rows, std::size_t most);

/// Rather than a database's rows.
inline bool holds_lines(const Table& table) {
  return table.system.empty();
}

enum class Part : std::uint8_t { key, value };

/// Gives the id under which readers can find an Avro schema.
using Registrar = std::function<Result<std::uint32_t>(Part part, const std::string& schema)>;

/// Fails if the options cannot express the table.
Result<std::unique_ptr<Encoder>> make_encoder(const Options& options, const Table& table,
                                              const Registrar& registrar);

}  // namespace sinkd::formats
