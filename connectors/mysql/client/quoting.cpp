#include "connectors/mysql/client/quoting.hpp"

namespace sinkd::mysql {

std::string identifier(std::string_view name) {
  std::string quoted = "`";
  for (const char letter : name) {
    quoted.append(letter == '`' ? 2 : 1, letter);
  }
  return quoted + '`';
}

std::string identifier(const TableName& table) {
  return identifier(table.schema) + '.' + identifier(table.name);
}

void append_literal(std::string& out, std::string_view text) {
  out += '\'';
  for (const char letter : text) {
    if (letter == '\0') {
      out += "\\0";
    } else {
      out.append(letter == '\'' || letter == '\\' ? 2 : 1, letter);
    }
  }
  out += '\'';
}

std::string literal(std::string_view text) {
  std::string quoted;
  append_literal(quoted, text);
  return quoted;
}

void append_hex(std::string& out, std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::size_t at = out.size();
  out.resize(at + 2 * bytes.size());
  for (const unsigned char byte : bytes) {
    out[at++] = digits[byte >> 4];
    out[at++] = digits[byte & 15];
  }
}

std::string hex(std::string_view bytes) {
  std::string text;
  append_hex(text, bytes);
  return text;
}

}  // namespace sinkd::mysql
