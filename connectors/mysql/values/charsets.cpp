#include "connectors/mysql/values/charsets.hpp"

namespace sinkd::mysql {
namespace {

constexpr std::size_t longest_code = 4;

constexpr auto collations_query = R"(
  SELECT ID, COLLATION_NAME, CHARACTER_SET_NAME, MAXLEN FROM information_schema.COLLATIONS
  JOIN information_schema.CHARACTER_SETS USING (CHARACTER_SET_NAME))";
/// From MariaDB 10.10, a collation may serve several sets, with an id in each.
constexpr auto shared_collations_query = R"(
  SELECT ID, FULL_COLLATION_NAME, CHARACTER_SET_NAME, MAXLEN
  FROM information_schema.COLLATION_CHARACTER_SET_APPLICABILITY
  JOIN information_schema.CHARACTER_SETS USING (CHARACTER_SET_NAME))";

/// NULL unless the bytes are one whole character. One that Unicode lacks becomes a question mark.
constexpr auto character_sql = R"(
  CASE WHEN CAST(CONVERT(x'{0}' USING {1}) AS BINARY) = x'{0}'
    AND CHAR_LENGTH(CONVERT(x'{0}' USING {1})) = 1
    AND (CAST(CONVERT(CONVERT(x'{0}' USING {1}) USING utf8mb4) AS BINARY) <> '?'
         OR CAST(CONVERT('?' USING {1}) AS BINARY) = x'{0}')
  THEN CONVERT(CONVERT(x'{0}' USING {1}) USING utf8mb4) END)";

}  // namespace

Result<bool> Transcoder::append(std::string& out, std::string_view text, Session& session,
                                Call& call) {
  while (!text.empty()) {
    std::size_t length = 0;
    if (const std::string* const character = known(text, length)) {
      if (character->size() == 1) {
        out += character->front();
      } else {
        out += *character;
      }
      text.remove_prefix(length);
    } else if (Result<bool> learnt = learn(text, session, call); !learnt || !*learnt) {
      return learnt;
    }
  }
  return true;
}

/// No character's code begins with another's.
const std::string* Transcoder::known(std::string_view text, std::size_t& length) const {
  length = 1;
  if (const std::string& single = singles_[static_cast<unsigned char>(text[0])]; !single.empty()) {
    return &single;
  }
  while (++length <= std::min(text.size(), longest_code)) {
    if (const auto found = longer_.find(std::string(text.substr(0, length)));
        found != longer_.end()) {
      return &found->second;
    }
  }
  return nullptr;
}

Result<bool> Transcoder::learn(std::string_view text, Session& session, Call& call) {
  Names guesses;
  for (std::size_t length = 1; length <= std::min(text.size(), longest_code); ++length) {
    guesses.push_back(
        fmt::format(character_sql, hex(text.substr(0, length)), identifier(charset_)));
  }
  Result<Answer> answer = session.ask_one("convert a character", "SELECT " + joined(guesses), call);
  if (!answer) {
    return fail(answer.error());
  }
  call.moved("learning the character set " + charset_);
  for (std::size_t length = 1; length <= guesses.size(); ++length) {
    if (std::string character = answer->text(); !character.empty()) {
      (length == 1 ? singles_[static_cast<unsigned char>(text[0])]
                   : longer_[std::string(text.substr(0, length))]) = std::move(character);
      return true;
    }
  }
  return false;
}

Result<Charsets> Charsets::read(Session& session, Call& call) {
  const bool shares = session.is_mariadb() && session.version() >= 101000;
  Result<Answers> rows =
      session.ask("read the collations", shares ? shared_collations_query : collations_query, call);
  if (!rows) {
    return fail(rows.error());
  }
  Charsets charsets;
  for (Answer& row : *rows) {
    const std::uint64_t id = row.number();
    charsets.collations_[id] = {
        .name = row.text(), .charset = row.text(), .longest_character = row.number<int>()};
  }
  return charsets;
}

const Collation* Charsets::collation(std::uint64_t id) const {
  const auto found = collations_.find(id);
  return found == collations_.end() ? nullptr : &found->second;
}

std::set<std::string> Charsets::names() const {
  std::set<std::string> names;
  for (const auto& [id, collation] : collations_) {
    names.insert(collation.name);
  }
  return names;
}

Transcoder* Charsets::transcoder(const std::string& charset) {
  const bool is_utf8 = charset.empty() || charset == "binary" || charset.starts_with("utf8");
  return is_utf8 ? nullptr : &transcoders_.try_emplace(charset, charset).first->second;
}

Result<std::string> Charsets::label(const std::string& charset, std::string_view text,
                                    Session& session, Call& call) {
  Transcoder* const it = transcoder(charset);
  if (it == nullptr) {
    return std::string(text);
  }
  std::string converted;
  const Result<bool> fine = it->append(converted, text, session, call);
  if (!fine) {
    return fail(fine.error());
  }
  return *fine ? converted : "?";
}

}  // namespace sinkd::mysql
