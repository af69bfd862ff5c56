#pragma once

#include <array>
#include <map>
#include <set>
#include <unordered_map>

#include "connectors/mysql/client/session.hpp"

namespace sinkd::mysql {

/// Turns one character set into UTF-8. It asks the server for each character that it has not met,
/// since no library agrees with the server on all of them.
class Transcoder {
 public:
  explicit Transcoder(std::string charset) : charset_(std::move(charset)) {}

  /// False if the text has a character that Unicode lacks, or is not of this set.
  Result<bool> append(std::string& out, std::string_view text, Session& session, Call& call);

 private:
  [[nodiscard]] const std::string* known(std::string_view text, std::size_t& length) const;
  Result<bool> learn(std::string_view text, Session& session, Call& call);

  std::string charset_;
  std::array<std::string, 256> singles_;
  std::unordered_map<std::string, std::string> longer_;
};

struct Collation {
  std::string name;
  std::string charset;
  int longest_character = 1;
};

class Charsets {
 public:
  static Result<Charsets> read(Session& session, Call& call);

  /// Null if the server has none of that id.
  [[nodiscard]] const Collation* collation(std::uint64_t id) const;
  /// Of the collations.
  [[nodiscard]] std::set<std::string> names() const;
  /// Null if the text is UTF-8 as it is. It lasts as long as this does.
  Transcoder* transcoder(const std::string& charset);
  /// With `?` for all of it if it cannot be converted.
  Result<std::string> label(const std::string& charset, std::string_view text, Session& session,
                            Call& call);

 private:
  std::map<std::uint64_t, Collation> collations_;
  std::map<std::string, Transcoder> transcoders_;
};

}  // namespace sinkd::mysql
