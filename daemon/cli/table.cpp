#include "daemon/cli/table.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "core/model/text.hpp"

namespace sinkd::cli {
namespace {

/// On a terminal, where some characters take two columns and some none.
std::size_t width_of(const std::string& text) {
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

Table::Entry Table::entry(const boost::json::value& value) {
  std::string text = shown(value);
  const Colour colour = colour_of(text);
  return {.text = std::move(text), .colour = colour, .right_aligned = value.is_number()};
}

Table::Table(const std::vector<std::string>& headings) : rows_(1) {
  for (const std::string& heading : headings) {
    rows_.front().push_back({.text = printable(heading), .colour = Colour::bold});
  }
}

void Table::add(std::vector<Entry> row) {
  for (std::size_t column = 0; column < row.size(); ++column) {
    rows_.front().at(column).right_aligned |= row[column].right_aligned;
  }
  rows_.push_back(std::move(row));
}

std::string Table::text() const {
  std::vector<std::size_t> widths(rows_.front().size());
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], width_of(row[column].text));
    }
  }
  std::string lines;
  for (const auto& row : rows_) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      const Entry& cell = row[column];
      const std::string padding(widths[column] - width_of(cell.text), ' ');
      const std::string text = painted(cell.text, cell.colour);
      line += cell.right_aligned ? padding + text : text + padding;
      line += "  ";
    }
    lines += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return lines;
}

void print_rows(const boost::json::array& rows, const std::vector<std::string>& columns,
                bool json) {
  if (json) {
    print_json(rows);
    return;
  }
  Table table(columns);
  for (const boost::json::value& row : rows) {
    std::vector<Table::Entry> entries;
    entries.reserve(columns.size());
    for (const std::string& column : columns) {
      entries.push_back(Table::entry(row.at(column)));
    }
    table.add(std::move(entries));
  }
  fmt::print("{}", table.text());
}

void print_json(const boost::json::array& rows) {
  fmt::print("{}\n", boost::json::serialize(rows));
}

boost::json::array as_rows(const boost::json::value& answer) {
  return answer.is_array() ? answer.as_array() : boost::json::array(1, answer);
}

}  // namespace sinkd::cli
