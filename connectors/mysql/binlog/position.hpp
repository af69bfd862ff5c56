#pragma once

#include <compare>

#include "connectors/mysql/binlog/gtid.hpp"

namespace sinkd::mysql {

/// In one server's binlog. One with no file comes before all others.
struct Place {
  static constexpr std::uint64_t first_offset = 4;

  std::string file;
  std::uint64_t offset = 0;

  [[nodiscard]] std::string text() const { return fmt::format("{}:{}", file, offset); }
  bool operator==(const Place&) const = default;
  /// The files' names differ in a number, which outgrows its six digits.
  std::strong_ordering operator<=>(const Place& other) const {
    if (file == other.file) {
      return offset <=> other.offset;
    }
    return file.size() == other.file.size() ? file <=> other.file
                                            : file.size() <=> other.file.size();
  }
};

/// Between two transactions.
struct Position {
  Place place;  ///< Has no file while another server is being searched for the GTIDs.
  /// Who began the file, and when, since another may come to have its name. Empty if unknown.
  std::string stamp;
  GtidSet gtids;

  [[nodiscard]] std::string text() const {
    return place.file.empty() ? "the GTIDs " + gtids.text() : place.text();
  }
};

}  // namespace sinkd::mysql
