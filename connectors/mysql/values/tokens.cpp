#include "connectors/mysql/values/tokens.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cctype>
#include <utility>

namespace sinkd::mysql {
namespace {

bool is_in_word(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '_' || letter == '$' || letter >= 0x80;
}

char unescaped(char letter) {
  constexpr std::string_view letters = "0bnrtZ";
  constexpr std::string_view meanings("\0\b\n\r\t\x1a", 6);
  const std::size_t place = letters.find(letter);
  return place == std::string_view::npos ? letter : meanings[place];
}

}  // namespace

Token Tokens::take() {
  return std::exchange(next_, scan());
}

bool Tokens::at(std::string_view text) const {
  const bool is_bare = next_.kind == Token::Kind::word || next_.kind == Token::Kind::sign;
  return is_bare && next_.text.size() == text.size() && boost::iequals(next_.text, text);
}

bool Tokens::skip(std::string_view text) {
  const bool found = at(text);
  if (found) {
    take();
  }
  return found;
}

void Tokens::skip_any(std::initializer_list<std::string_view> texts) {
  while (std::ranges::any_of(texts, [&](std::string_view text) { return at(text); })) {
    take();
  }
}

void Tokens::pass_blanks() {
  const auto drop = [&](std::size_t count) { rest_.remove_prefix(std::min(count, rest_.size())); };
  while (true) {
    drop(rest_.find_first_not_of(" \t\r\n\f\v"));
    if (rest_.starts_with("/*!") || rest_.starts_with("/*M!")) {
      drop(rest_.find_first_not_of("M!0123456789", 2));
    } else if (rest_.starts_with("/*")) {
      drop(rest_.find("*/", 2));
    } else if (rest_.starts_with("*/")) {
      drop(2);
    } else if (rest_.starts_with('#') ||
               (rest_.starts_with("--") && rest_.substr(0, 3).find_first_of(" \t\r\n") == 2)) {
      drop(rest_.find('\n'));
    } else {
      return;
    }
  }
}

Token Tokens::scan() {
  pass_blanks();
  if (rest_.empty()) {
    return {};
  }
  if (std::string_view("'\"`").contains(rest_.front())) {
    return scan_quoted();
  }
  const auto length = std::ranges::find_if_not(rest_, is_in_word) - rest_.begin();
  Token token{.kind = length == 0 ? Token::Kind::sign : Token::Kind::word,
              .text = std::string(rest_.substr(0, std::max<std::size_t>(length, 1)))};
  rest_.remove_prefix(token.text.size());
  return token;
}

Token Tokens::scan_quoted() {
  const char quote = rest_.front();
  Token token{.kind = quote == '`' ? Token::Kind::name : Token::Kind::string};
  std::size_t place = 1;
  for (; place < rest_.size(); ++place) {
    const bool has_next = place + 1 < rest_.size();
    if (rest_[place] == '\\' && has_escapes_ && quote != '`' && has_next) {
      token.text += rest_[place + 1] == '%' || rest_[place + 1] == '_' ? "\\" : "";
      token.text += unescaped(rest_[++place]);
    } else if (rest_[place] != quote) {
      token.text += rest_[place];
    } else if (has_next && rest_[place + 1] == quote) {
      token.text += rest_[++place];
    } else {
      break;
    }
  }
  rest_.remove_prefix(std::min(place + 1, rest_.size()));
  return token;
}

}  // namespace sinkd::mysql
