#include "connectors/postgres/quoting.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace sinkd::postgres {
namespace {

std::string enclosed(std::string_view text, char quote, std::string_view doubled) {
  std::string quoted(1, quote);
  for (const char letter : text) {
    quoted.append(doubled.contains(letter) ? 2 : 1, letter);
  }
  return quoted + quote;
}

}  // namespace

std::string identifier(std::string_view name) {
  return enclosed(name, '"', "\"");
}

std::string literal(std::string_view text) {
  return (text.contains('\\') ? "E" : "") + enclosed(text, '\'', "'\\");
}

std::string replication_literal(std::string_view text) {
  return enclosed(text, '\'', "'");
}

}  // namespace sinkd::postgres
