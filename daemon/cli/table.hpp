#pragma once

#include <boost/json/value.hpp>
#include <cstdint>
#include <string>
#include <vector>

namespace sinkd::cli {

enum class Colour : std::uint8_t { none = 0, bold = 1, red = 31, green = 32, yellow = 33 };

/// Coloured only on a terminal, and not if `$NO_COLOR` is set.
std::string painted(const std::string& text, Colour colour);

/// A JSON value as a table shows it; null is nothing.
std::string shown(const boost::json::value& value);

/// As JSON, with every control character escaped.
std::string json_text(const boost::json::value& value);

/// Columns that line up, whatever text is in them, unless it is wider than any screen.
class Table {
 public:
  struct Entry {
    std::string text;
    Colour colour = Colour::none;
    bool right_aligned = false;
  };

  /// Numbers go to the right, and the names of states get their colours.
  static Entry entry(const boost::json::value& value);
  static std::vector<Entry> entries(const boost::json::value& row,
                                    const std::vector<std::string>& columns);

  explicit Table(const std::vector<std::string>& headings);

  void add(std::vector<Entry> row);
  [[nodiscard]] std::string text() const;

  // For rows that are too many to add: make room for each, and print their lines after `text`.
  void make_room_for(const std::vector<Entry>& row);
  [[nodiscard]] std::string line(const std::vector<Entry>& row) const;

 private:
  std::vector<std::vector<Entry>> rows_;
  std::vector<std::size_t> widths_;
};

/// As JSON, whole; or else these columns as a table.
void print_rows(const boost::json::array& rows, const std::vector<std::string>& columns, bool json);
void print_json(const boost::json::array& rows);
/// For rows that have no end: an object a line.
void print_json_lines(const boost::json::array& rows);

/// An array as it is, and an object as an array of one.
boost::json::array as_rows(const boost::json::value& answer);

}  // namespace sinkd::cli
