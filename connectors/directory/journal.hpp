#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/directory/disk.hpp"
#include "connectors/directory/workroom.hpp"
#include "core/model/progress.hpp"

namespace sinkd::directory {

/// A map that lasts, as numbered records in a workroom. A record holds what one commit changed, or
/// now and then the whole map, which ends the need for those before it.
class Journal {
 public:
  /// Changes nothing. It may fail if a writer is at work meanwhile.
  static Result<Journal> read(const Path& workroom);
  /// For a workroom that we have just taken: no record can be added behind our back after this.
  static Result<Journal> take_over(const Workroom& room);
  static bool is_record(std::string_view file_name);

  /// With the changes that are not committed yet.
  [[nodiscard]] const Progress& entries() const { return entries_; }
  /// Rises with each change.
  [[nodiscard]] std::uint64_t revision() const { return revision_; }
  /// No value removes the entry.
  void put(const std::string& key, const std::optional<std::string>& value);
  void erase_section(std::string_view prefix);

  /// Writes the next record, and makes it and the workroom's other files durable. Returns its path.
  [[nodiscard]] Result<Path> draft(Workroom& room);
  /// Commits by giving the draft its number.
  [[nodiscard]] Result<> commit(const Path& draft);

 private:
  Progress entries_;
  Delta changes_;
  std::uint64_t revision_ = 0;
  std::uint64_t last_ = 0;        ///< The number of the latest record.
  std::uint64_t last_whole_ = 0;  ///< Likewise of those with the whole map.
  std::size_t whole_bytes_ = 0;   ///< Of that record.
  std::size_t later_bytes_ = 0;   ///< The disk that the records after it take.
};

}  // namespace sinkd::directory
