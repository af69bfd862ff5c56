#include "daemon/cli/table.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <climits>
#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "core/model/text.hpp"

namespace sinkd::cli {
namespace {

constexpr std::size_t widest_column = 400;

/// On a terminal, where some characters take two columns and some none.
std::size_t width_of(const std::string& text) {
  if (text.size() > widest_column * MB_LEN_MAX) {
    return text.size();
  }
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  std::wstring wide(text.size() + 1, L'\0');
  wide.resize(std::min(std::mbstowcs(wide.data(), text.c_str(), text.size()), text.size()));
  std::size_t width = 0;
  for (const wchar_t character : wide) {
    width += std::abs(wcwidth(character));
  }
  uselocale(before);
  return width;
}

Colour colour_of(std::string_view word) {
  if (word == "running" || word == "RUNNING" || word == "FINISHED" ||
      word.ends_with("_LIMIT_REACHED")) {
    return Colour::green;
  }
  if (word == "stalled" || word == "FAILED") {
    return Colour::red;
  }
  return word == "paused" || word == "starting" || word == "PAUSED" || word == "STOPPED"
             ? Colour::yellow
             : Colour::none;
}

}  // namespace

std::string painted(const std::string& text, Colour colour) {
  static const bool wanted = isatty(STDOUT_FILENO) != 0 && secure_getenv("NO_COLOR") == nullptr;
  return wanted && colour != Colour::none
             ? fmt::format("\x1b[{}m{}\x1b[0m", std::to_underlying(colour), text)
             : text;
}

std::string shown(const boost::json::value& value) {
  if (value.is_null()) {
    return "";
  }
  if (value.is_double()) {
    return fmt::format("{}", value.as_double());
  }
  return printable(value.is_string() ? std::string(value.as_string())
                                     : boost::json::serialize(value));
}

std::string json_text(const boost::json::value& value) {
  // The serializer leaves DEL and U+0080 to U+009F as they are, and terminals act on some.
  const std::string serialized = boost::json::serialize(value);
  std::string text;
  for (const unsigned char byte : serialized) {
    const bool is_c1 = text.ends_with('\xC2') && byte >= 0x80 && byte <= 0x9F;
    if (is_c1) {
      text.pop_back();
    }
    if (is_c1 || byte == 0x7F) {
      text += fmt::format("\\u{:04x}", byte);
    } else {
      text += static_cast<char>(byte);
    }
  }
  return text;
}

Table::Entry Table::entry(const boost::json::value& value) {
  std::string text = shown(value);
  const Colour colour = colour_of(text);
  return {.text = std::move(text), .colour = colour, .right_aligned = value.is_number()};
}

std::vector<Table::Entry> Table::entries(const boost::json::value& row,
                                         const std::vector<std::string>& columns) {
  std::vector<Entry> entries;
  entries.reserve(columns.size());
  for (const std::string& column : columns) {
    entries.push_back(entry(row.at(column)));
  }
  return entries;
}

Table::Table(const std::vector<std::string>& headings) : rows_(1), widths_(headings.size()) {
  for (const std::string& heading : headings) {
    rows_.front().push_back({.text = printable(heading), .colour = Colour::bold});
  }
  make_room_for(rows_.front());
}

void Table::add(std::vector<Entry> row) {
  make_room_for(row);
  rows_.push_back(std::move(row));
}

std::string Table::text() const {
  std::string lines;
  for (const auto& row : rows_) {
    lines += line(row);
  }
  return lines;
}

void Table::make_room_for(const std::vector<Entry>& row) {
  for (std::size_t column = 0; column < row.size(); ++column) {
    rows_.front().at(column).right_aligned |= row[column].right_aligned;
    if (const std::size_t width = width_of(row[column].text); width <= widest_column) {
      widths_[column] = std::max(widths_[column], width);
    }
  }
}

std::string Table::line(const std::vector<Entry>& row) const {
  std::string line;
  for (std::size_t column = 0; column < row.size(); ++column) {
    const Entry& cell = row[column];
    const std::size_t room = widths_[column];
    const std::string padding(room - std::min(room, width_of(cell.text)), ' ');
    const std::string text = painted(cell.text, cell.colour);
    line += cell.right_aligned ? padding + text : text + padding;
    line += "  ";
  }
  line.erase(line.find_last_not_of(' ') + 1);
  return line += '\n';
}

void print_rows(const boost::json::array& rows, const std::vector<std::string>& columns,
                bool json) {
  if (json) {
    print_json(rows);
    return;
  }
  Table table(columns);
  for (const boost::json::value& row : rows) {
    table.add(Table::entries(row, columns));
  }
  fmt::print("{}", table.text());
}

void print_json(const boost::json::array& rows) {
  fmt::print("{}\n", json_text(rows));
}

void print_json_lines(const boost::json::array& rows) {
  for (const boost::json::value& row : rows) {
    fmt::print("{}\n", json_text(row));
  }
}

boost::json::array as_rows(const boost::json::value& answer) {
  return answer.is_array() ? answer.as_array() : boost::json::array(1, answer);
}

}  // namespace sinkd::cli
