#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sinkd::mysql {

struct Token {
  enum class Kind : std::uint8_t {
    end,
    word,  ///< Or a number, without its sign.
    name,  ///< It was in backticks.
    string,
    sign,
  };

  Kind kind = Kind::end;
  std::string text;  ///< Without quotes and escapes.
};

/// Splits SQL. It passes over comments, but for those that the server runs: `/*!50100 … */`.
class Tokens {
 public:
  explicit Tokens(std::string_view sql, bool has_escapes = true)
      : rest_(sql), has_escapes_(has_escapes), next_(scan()) {}

  [[nodiscard]] bool ended() const { return next_.kind == Token::Kind::end; }
  [[nodiscard]] const Token& peek() const { return next_; }
  Token take();
  /// Whether this lower-case word, in any case, or this sign is next.
  [[nodiscard]] bool at(std::string_view text) const;
  /// Likewise, and takes it.
  bool skip(std::string_view text);
  /// Takes any number of these.
  void skip_any(std::initializer_list<std::string_view> texts);

 private:
  Token scan();
  void pass_blanks();
  Token scan_quoted();

  std::string_view rest_;
  bool has_escapes_;
  Token next_;
};

}  // namespace sinkd::mysql
