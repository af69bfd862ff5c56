#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/file/generation.hpp"
#include "connectors/file/line_splitter.hpp"
#include "connectors/file/row_writer.hpp"

namespace sinkd::file {

/// Joins lines into records: a container's pieces, and the lines of a multiline record.
///
/// It lasts for one turn of one log. A record that is still open at the end is not carried over:
/// the position goes back to its first line, and says how far each other channel has been sent.
class Assembler {
 public:
  Assembler(const Shape& shape, RowWriter& rows) : shape_(&shape), rows_(&rows) {}

  /// `position` is that of the line's generation, and has to last until `finish`.
  void add(const Line& line, Position& position, std::uint32_t origin);

  /// Ends each record whose last line is whole.
  void end_whole();
  /// Ends each record, as partial if its last line is not whole.
  void end_all();
  /// Likewise, for those that would take the position back before `offset`.
  void end_held_back(const Position& position, std::uint64_t offset);
  /// Ends each record that has waited long enough for another line, and returns when the next will
  /// have. No line is newer than `last_write`.
  std::optional<Instant> end_overdue(PerChannel<LastLine>& last_lines, Instant last_write,
                                     Instant now);

  /// Moves positions back to the records that are still open.
  void finish();

 private:
  /// One line's share of an open record.
  struct Part {
    Position* position = nullptr;
    std::uint32_t origin = 0;
    std::uint64_t offset = 0;  ///< Of the line.
    std::uint64_t end = 0;
    bool continued = false;
    std::size_t sent = 0;  ///< Bytes of its text that went in earlier pieces.
    std::size_t size = 0;  ///< Bytes of its text in the record.
  };
  struct Open {
    Channel channel = Channel::bare;
    std::string text;  ///< With `multiline`, each whole line is followed by an LF.
    std::string time;
    std::vector<Part> parts;
    bool mid_line = false;
    bool continued = false;
  };

  Output unwrap(const Line& line);
  std::vector<Open*> oldest_first();
  [[nodiscard]] std::string_view body(const Open& record) const;
  void send_pieces(Open& record);
  void end(Open& record);
  void send(const Open& record, std::string_view text, bool partial);

  const Shape* shape_;
  RowWriter* rows_;
  LineParser parser_;
  PerChannel<Open> open_{
      {{.channel = Channel::bare}, {.channel = Channel::out}, {.channel = Channel::err}}};
};

}  // namespace sinkd::file
