#include "connectors/postgres/quoting.hpp"

#include <fmt/format.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <cctype>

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

std::string shell_word(std::string_view text) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '_'; };
  if (std::ranges::all_of(text, plain)) {
    return std::string(text);
  }
  std::string word = "'";
  for (const char letter : text) {
    word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  }
  return word + '\'';
}

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace sinkd::postgres
