#include "connectors/file/line_splitter.hpp"

#include <algorithm>

namespace sinkd::file {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::size_t max_continuation_bytes = 3;

bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

}  // namespace

std::size_t piece_size(std::string_view text, std::size_t limit) {
  for (std::size_t back = 0; back <= max_continuation_bytes && back < limit; ++back) {
    if (!continues_character(text[limit - back])) {
      return limit - back;
    }
  }
  return limit;
}

LineSplitter::LineSplitter(const Excerpt& excerpt, const Position& from, std::size_t limit,
                           Beyond beyond)
    : rest_(excerpt.bytes.substr(from.offset - excerpt.start)),
      offset_(from.offset),
      mid_line_(from.mid_line),
      limit_(limit),
      beyond_(beyond) {
  if (offset_ == 0 && rest_.starts_with(byte_order_mark)) {
    advance(byte_order_mark.size());
  }
}

std::optional<Line> LineSplitter::next() {
  if (rest_.empty() || (rest_.front() == '\0' && !mid_line_ && !skip_padding())) {
    return std::nullopt;
  }
  const std::string_view reach = rest_.substr(0, limit_ + 2);  // With room for CR and LF.
  const std::size_t newline = reach.find('\n');
  if (newline != std::string_view::npos) {
    const std::size_t size = newline - (newline > 0 && reach[newline - 1] == '\r' ? 1 : 0);
    if (size <= limit_) {
      return take(size, newline + 1, false);
    }
  } else if (beyond_ == Beyond::nothing && reach.size() <= limit_) {
    return take(reach.size(), reach.size(), false);
  } else if (beyond_ != Beyond::nothing && reach.size() < limit_ + 2) {
    return std::nullopt;
  }
  const std::size_t size = piece_size(reach, limit_);
  return take(size, size, true);
}

/// Returns whether a line follows. NULs at the end of a file may yet be written over.
bool LineSplitter::skip_padding() {
  const std::size_t text = rest_.find_first_not_of('\0');
  if (text != std::string_view::npos || beyond_ != Beyond::nothing_yet) {
    advance(std::min(text, rest_.size()));
  }
  return text != std::string_view::npos;
}

Line LineSplitter::take(std::size_t text_size, std::size_t whole_size, bool partial) {
  const Line line{.text = rest_.substr(0, text_size),
                  .offset = offset_,
                  .end = offset_ + whole_size,
                  .continued = mid_line_,
                  .partial = partial};
  advance(whole_size);
  mid_line_ = partial;
  return line;
}

void LineSplitter::advance(std::size_t count) {
  rest_.remove_prefix(count);
  offset_ += count;
}

}  // namespace sinkd::file
