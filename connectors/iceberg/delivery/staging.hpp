#pragma once

#include <memory>
#include <span>

#include "connectors/iceberg/delivery/parcel.hpp"
#include "connectors/iceberg/delivery/piles.hpp"

namespace sinkd::iceberg {

/// What staged rows cost.
struct Weight {
  std::size_t bytes_in_memory = 0;
  std::size_t partitions = 0;
  std::size_t keys = 0;

  void operator+=(const Weight& more) {
    bytes_in_memory += more.bytes_in_memory;
    partitions += more.partitions;
    keys += more.keys;
  }
};

/// One table's rows, on their way into one parcel.
class Staging {
 public:
  virtual ~Staging() = default;

  /// Only takes them into memory.
  virtual void add(const Batch& batch, std::span<const Row> rows, Written& written) = 0;
  [[nodiscard]] virtual Weight weight() const = 0;
  /// See Piles::unload.
  virtual Result<> unload(std::size_t of_all, Call& call) = 0;
  /// Writes its files, and adds all that it holds to the parcel.
  virtual Result<> seal(Parcel& parcel, Call& call) = 0;
};

// The layout and the spool must outlive these.

/// A new row for each line, copied row or change.
std::unique_ptr<Staging> make_appender(const Layout& layout, const Folder& folder, Spool& spool);
std::unique_ptr<Staging> make_upserter(const Layout& layout, const Folder& folder, Spool& spool);

}  // namespace sinkd::iceberg
