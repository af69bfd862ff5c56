#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/error.hpp"
#include "core/model/table.hpp"

// Apache Arrow costs 11 MiB from the moment it is mapped, so all that needs it is in a module,
// which is built from the folder `module` and loaded on first use. The module calls nothing in the
// program by name. A header whose types pass between the two is listed in ../CMakeLists.txt.
namespace sinkd::formats {

/// What a row packer has made of some rows.
struct PackedRows {
  std::uint64_t size = 0;
  std::function<Result<std::string>(std::uint64_t offset, std::size_t size)> read;
};

using WriteBytes = std::function<Result<>(std::string_view bytes)>;

/// What the module does. Any number of threads may call it at once.
class Parquet {
 public:
  virtual ~Parquet() = default;

  /// Writes one whole file, holding one row group in memory at a time. `columns` come from
  /// `parquet_columns`.
  [[nodiscard]] virtual Result<> write(const std::vector<Column>& columns, const PackedRows& rows,
                                       const WriteBytes& write) const = 0;
};

/// Once it has succeeded it always does: the module stays, whatever becomes of its file.
Result<const Parquet*> load_parquet();

/// The module's one exported name. Null unless it was built with the same `SINKD_PARQUET_ABI`.
/// An older daemon may call it after an upgrade, so it never changes.
extern "C" [[gnu::visibility("default")]] const Parquet* sinkd_parquet_module(const char* abi);

}  // namespace sinkd::formats
