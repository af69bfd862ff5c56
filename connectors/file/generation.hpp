#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/file/entry.hpp"
#include "connectors/file/log_file.hpp"

namespace sinkd::file {

struct Generation;

/// A file, and the generation whose bytes it carries. A file without one is a stray.
struct Carrier {
  LogFile file;
  Generation* generation = nullptr;
  std::uint64_t ignored = 0;  ///< Its size, if it was too old when it was found.
  /// If it was seen empty or truncated: a time that none of its present bytes are older than.
  std::optional<FileTime> emptied = std::nullopt;
  bool sighted = false;  ///< Scratch, while a listing is applied.
};

/// The last line so far of a multiline record, and when it was first seen.
struct LastLine {
  std::uint64_t end = 0;
  Instant since;
};

/// The bytes written to a log between two rotations. Several files may carry them, such as the
/// original, a copy and an archive. A generation that none carries is an orphan.
struct Generation {
  /// What became of the last file that carried it.
  enum class Fate : std::uint8_t { unknown, deleted, truncated, given_up };
  /// Of a load: no line that starts at or after the offset is read.
  struct End {
    std::uint64_t offset = 0;
    Instant noted;
  };

  std::string id;  ///< Given when it is first read.
  Entry entry;     ///< As far as it has been read, committed or not.
  std::vector<Carrier*> carriers;
  Fingerprint known;            ///< Of the most that any of them has held.
  std::uint64_t committed = 0;  ///< The acknowledged offset.
  std::uint64_t ignored = 0;    ///< Bytes to skip, for `ignore_older`.
  std::uint64_t exhausted = 0;  ///< Its length when it last had no whole record left.
  PerChannel<LastLine> last_lines{};
  Instant found;
  End end;
  Fate fate = Fate::unknown;
  /// Since when it has been an orphan for which no file was to be found.
  std::optional<Instant> missing_since;
  bool end_unseen = false;  ///< It went missing while it may still have been written to.

  [[nodiscard]] bool begun() const { return entry.seen.length > 0; }
  [[nodiscard]] bool orphan() const { return carriers.empty(); }
  [[nodiscard]] bool live() const;
  [[nodiscard]] bool read_to_its_end() const {
    return entry.position.offset >= end.offset && !entry.position.mid_line;
  }
  /// The file to read: the longest, and of those the cheapest. Not for an orphan.
  [[nodiscard]] LogFile& file() const;
  /// What can be read of it now.
  [[nodiscard]] std::uint64_t length() const { return orphan() ? 0 : file().length(); }
  /// No byte before this is needed any more.
  [[nodiscard]] std::uint64_t delivered() const { return std::max(committed, ignored); }
};

}  // namespace sinkd::file
