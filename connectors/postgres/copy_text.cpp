#include "connectors/postgres/copy_text.hpp"

#include <fmt/core.h>

#include <charconv>

#include "core/model/text.hpp"

namespace sinkd::postgres {
namespace {

/// Removes what follows a backslash from `rest`, and returns the byte that it stands for.
char take_escaped(std::string_view& rest) {
  constexpr std::string_view letters = "bfnrtv";
  constexpr std::string_view controls = "\b\f\n\r\t\v";
  const bool hexadecimal = rest.front() == 'x';
  const std::string_view digits = hexadecimal ? rest.substr(1, 2) : rest.substr(0, 3);
  unsigned code = 0;
  const auto [end, error] =
      std::from_chars(digits.begin(), digits.end(), code, hexadecimal ? 16 : 8);
  if (error == std::errc()) {
    rest = {end, rest.end()};
    return static_cast<char>(code);
  }
  const char letter = rest.front();
  rest.remove_prefix(1);
  return letters.contains(letter) ? controls[letters.find(letter)] : letter;
}

/// The value is the cell's bytes. It can only shrink, so it is rewritten where it lies.
std::optional<Cell> unescape(std::string_view value, Cell cell, std::string& bytes) {
  if (value == "\\N") {
    return Cell::null();
  }
  cell.size = 0;
  while (!value.empty()) {
    char byte = value.front();
    value.remove_prefix(1);
    if (byte == '\\') {
      if (value.empty()) {
        return std::nullopt;
      }
      byte = take_escaped(value);
    }
    bytes[cell.offset + cell.size++] = byte;
  }
  return cell;
}

}  // namespace

bool decode_copy_line(std::string_view line, Batch& batch) {
  if (!line.ends_with('\n')) {
    return false;
  }
  line.remove_suffix(1);
  const std::uint32_t base = batch.store(line).offset;
  std::size_t backslash = line.find('\\');
  for (std::size_t start = 0; start <= line.size();) {
    const std::size_t end = std::min(line.find('\t', start), line.size());
    std::optional cell = Cell{.offset = static_cast<std::uint32_t>(base + start),
                              .size = static_cast<std::uint32_t>(end - start)};
    if (backslash < end) {
      cell = unescape(line.substr(start, end - start), *cell, batch.bytes);
      backslash = line.find('\\', end);
    }
    if (!cell) {
      return false;
    }
    batch.cells.push_back(*cell);
    start = end + 1;
  }
  return true;
}

std::string join_fields(const std::vector<std::string>& fields) {
  std::string text;
  for (std::string_view rest : fields) {
    while (!rest.empty()) {
      const auto first = static_cast<unsigned char>(rest.front());
      const std::size_t plain = first < ' ' || first == '\\' ? 0 : utf8_length(rest);
      text += plain > 0 ? std::string(rest.substr(0, plain)) : fmt::format("\\x{:02x}", first);
      rest.remove_prefix(std::max<std::size_t>(plain, 1));
    }
    text += '\t';
  }
  return text.substr(0, text.size() - 1);
}

std::optional<std::vector<std::string>> split_fields(std::string_view text) {
  Batch batch;
  if (!decode_copy_line(std::string(text) + '\n', batch)) {
    return std::nullopt;
  }
  std::vector<std::string> fields;
  for (const Cell cell : batch.cells) {
    if (!cell.has_value()) {
      return std::nullopt;
    }
    fields.emplace_back(batch.text(cell));
  }
  return fields;
}

}  // namespace sinkd::postgres
