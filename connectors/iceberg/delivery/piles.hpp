#pragma once

#include <functional>
#include <map>
#include <memory>

#include "connectors/iceberg/delivery/layout.hpp"
#include "connectors/iceberg/delivery/spool.hpp"
#include "connectors/iceberg/table/file_writer.hpp"

namespace sinkd::iceberg {

/// Packed rows that wait for a commit, by partition. An open Parquet file costs megabytes, so only
/// a partition that gets a large share of all rows has one. The others wait in the spool, and each
/// then makes one file in turn.
class Piles {
 public:
  /// Whether the row of that serial number is still wanted. Rows are numbered from 0, as added.
  using Filter = std::function<bool(std::uint32_t serial)>;

  /// With a filter, no row is written before `finish`.
  Piles(const Layout& layout, Folder folder, Spool& spool, Filter filter = {});

  void add(std::string_view row);
  [[nodiscard]] std::size_t bytes_in_memory() const { return bytes_in_memory_; }
  [[nodiscard]] std::size_t partitions() const { return piles_.size(); }

  /// Moves the rows out of memory, as far as the spool takes them.
  /// `of_all` is what the whole job holds there.
  Result<> unload(std::size_t of_all, Call& call);
  Result<Files> finish(Call& call);
  /// The files that it has finished so far.
  [[nodiscard]] const Files& written() const { return written_; }

 private:
  struct Pile {
    std::string fresh;
    std::vector<Spool::Extent> spooled;
    std::vector<std::uint32_t> serials;  ///< Only with a filter.
    std::unique_ptr<FileWriter> writer;
  };

  Pile& pile_for(std::string_view row);
  [[nodiscard]] std::unique_ptr<FileWriter> writer_for(const Partition& partition) const;
  /// Gives its writer all that waits.
  Result<> drain(Pile& pile, Call& call) const;

  const Layout& layout_;
  Folder folder_;
  Spool& spool_;
  Filter filter_;
  std::vector<std::size_t> partition_columns_;  ///< For each of the spec's fields, an index.
  std::vector<std::string_view> cells_;         ///< Of the latest row, as far as those reach.
  Partition partition_;                         ///< Likewise.
  std::map<Partition, Pile> piles_;
  std::map<Partition, Pile>::iterator latest_ = piles_.end();
  std::uint32_t next_serial_ = 0;
  std::size_t bytes_in_memory_ = 0;
  Files written_;
};

}  // namespace sinkd::iceberg
