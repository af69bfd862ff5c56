#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "connectors/file/entry.hpp"

namespace sinkd::file {

/// What lies beyond an excerpt.
enum class Beyond : std::uint8_t {
  more,
  nothing_yet,
  nothing,  ///< The file is finished, so its last line needs no LF.
};

/// A line, or one piece of a line that is too long.
struct Line {
  std::string_view text;     ///< Without its line end.
  std::uint64_t offset = 0;  ///< Of the text.
  std::uint64_t end = 0;     ///< Where the next starts.
  bool continued = false;    ///< A piece came before it.
  bool partial = false;      ///< A piece follows.
};

/// The most bytes, up to `limit`, that end between two characters. The text is longer than that.
std::size_t piece_size(std::string_view text, std::size_t limit);

/// Cuts an excerpt into lines, less a BOM, leading NULs and one CR before the LF.
class LineSplitter {
 public:
  LineSplitter(const Excerpt& excerpt, const Position& from, std::size_t limit, Beyond beyond);

  std::optional<Line> next();

  /// Where the next line or piece starts.
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  [[nodiscard]] bool mid_line() const { return mid_line_; }

 private:
  void advance(std::size_t count);
  bool skip_padding();
  Line take(std::size_t text_size, std::size_t whole_size, bool partial);

  std::string_view rest_;
  std::uint64_t offset_;
  bool mid_line_;
  std::size_t limit_;
  Beyond beyond_;
};

}  // namespace sinkd::file
