#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/error.hpp"
#include "core/model/table.hpp"

// Apache Arrow costs 11 MiB from the moment it is mapped, so all that needs it is in a module,
// which is built from the folder `module` and loaded on first use. The module calls nothing in the
// program by name. A header whose types pass between the two is listed in ../CMakeLists.txt.
namespace sinkd::formats {

/// Bytes that need not be in memory: a file, or what a row packer has made of some rows.
struct StoredBytes {
  std::uint64_t size = 0;
  std::function<Result<std::string>(std::uint64_t offset, std::size_t size)> read;
};

using WriteBytes = std::function<Result<>(std::string_view bytes)>;

/// A column that files name by its id, as Iceberg's do.
struct NumberedColumn {
  Column column;  ///< From `parquet_columns`.
  int id = -1;
  int item_id = -1;  ///< Of a list.
  bool required = false;
  /// A packed cell, which is read in every row in place of what the file has.
  std::optional<std::string> constant;

  bool operator==(const NumberedColumn&) const = default;
};

using NumberedColumns = std::vector<NumberedColumn>;

/// What a finished file holds.
struct FileFacts {
  struct OfColumn {
    std::int64_t bytes = 0;
    std::int64_t nulls = 0;
    std::int64_t nans = 0;
    /// Of the other values, if known. A decimal is big-endian, and other numbers little-endian.
    std::optional<std::string> least;
    std::optional<std::string> greatest;
  };

  std::int64_t rows = 0;
  std::vector<OfColumn> columns;
  std::vector<std::int64_t> group_offsets;
};

/// Holds one row group in memory at a time. Destroyed unfinished, it writes nothing more.
class ParquetWriter {
 public:
  virtual ~ParquetWriter() = default;

  /// Takes whole packed rows.
  virtual Result<> append(std::string_view rows) = 0;
  virtual Result<FileFacts> finish() = 0;
};

/// Is given whole packed rows, some at a time.
using TakeRows = std::function<Result<>(std::string_view rows)>;

/// What the module does. Any number of threads may call it at once.
class Parquet {
 public:
  virtual ~Parquet() = default;

  /// Writes one whole file, holding one row group in memory at a time. `columns` come from
  /// `parquet_columns`.
  [[nodiscard]] virtual Result<> write(const std::vector<Column>& columns, const StoredBytes& rows,
                                       const WriteBytes& write) const = 0;

  /// Begins a file as Iceberg specifies them.
  [[nodiscard]] virtual std::unique_ptr<ParquetWriter> begin(NumberedColumns columns,
                                                             WriteBytes write) const = 0;

  /// Reads any writer's file, widening its numbers where need be. A column that it lacks is null.
  [[nodiscard]] virtual Result<> read(const NumberedColumns& columns, const StoredBytes& file,
                                      const TakeRows& take) const = 0;
};

/// Once it has succeeded it always does: the module stays, whatever becomes of its file.
Result<const Parquet*> load_parquet();

/// The module's one exported name. Null unless it was built with the same `SINKD_PARQUET_ABI`.
/// An older daemon may call it after an upgrade, so it never changes.
extern "C" [[gnu::visibility("default")]] const Parquet* sinkd_parquet_module(const char* abi);

}  // namespace sinkd::formats
