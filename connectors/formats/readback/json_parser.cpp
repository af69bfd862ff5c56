#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <charconv>
#include <cstring>

#include "connectors/formats/readback/parser.hpp"
#include "connectors/formats/syntax.hpp"

namespace sinkd::formats {
namespace {

bool has_optional_escapes(std::string_view text) {
  return text.contains('\\') && (text.contains("\\u") || text.contains("\\/"));
}

/// Each method moves past something, and says whether that was there.
class JsonScanner {
 public:
  explicit JsonScanner(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}

  bool object(Members& members) {
    members.clear();
    if (!mark('{')) {
      return false;
    }
    for (bool more = !mark('}'); more;) {
      spaces();
      const char* const name = at_;
      if (!string()) {
        return false;
      }
      const std::string_view quoted(name, at_);
      if (!mark(':')) {
        return false;
      }
      spaces();
      const char* const start = at_;
      if (!value()) {
        return false;
      }
      members.push_back({.name = quoted.substr(1, quoted.size() - 2),
                         .value = *start == 'n' ? Kept::null() : Kept::of({start, at_})});
      if (more = mark(','); !more && !mark('}')) {
        return false;
      }
    }
    spaces();
    return at_ == end_;
  }

  /// Copies the rest, less the spaces and the escapes that JSON does not need.
  void respell(std::string& out) {
    for (spaces(); at_ < end_; spaces()) {
      const char* const start = at_;
      at_ += string() ? 0 : 1;
      const std::string_view token(start, at_);
      boost::system::error_code error;
      const auto text = has_optional_escapes(token) ? boost::json::parse(token, error) : nullptr;
      text.is_string() ? out.append(serialize(text)) : out.append(token);
    }
  }

 private:
  static bool is_space(char it) { return it == ' ' || it == '\n' || it == '\r' || it == '\t'; }

  void spaces() {
    while (at_ < end_ && is_space(*at_)) {
      ++at_;
    }
  }

  bool mark(char wanted) {
    spaces();
    const bool is_there = at_ < end_ && *at_ == wanted;
    at_ += is_there ? 1 : 0;
    return is_there;
  }

  bool string() {
    if (at_ == end_ || *at_ != '"') {
      return false;
    }
    while (const auto* quote =
               static_cast<const char*>(std::memchr(at_ + 1, '"', end_ - at_ - 1))) {
      const char* escapes = quote;
      while (escapes[-1] == '\\') {
        --escapes;
      }
      at_ = quote;
      if ((quote - escapes) % 2 == 0) {
        ++at_;
        return true;
      }
    }
    return false;
  }

  bool value() {
    const char* const start = at_;
    for (int depth = 0; at_ < end_;) {
      const char next = *at_;
      const bool closes = next == '}' || next == ']';
      if (next == '"') {
        if (!string()) {
          return false;
        }
      } else if (depth == 0 && (closes || next == ',' || is_space(next))) {
        return at_ > start;
      } else {
        depth += static_cast<int>(next == '{' || next == '[') - static_cast<int>(closes);
        ++at_;
      }
    }
    return false;
  }

  const char* at_;
  const char* end_;
};

class JsonParser final : public Parser {
 public:
  Result<bool> open(std::string_view framed, Members& members) override {
    if (!opening_.empty() && framed.starts_with(opening_) && framed.ends_with('}')) {
      framed.remove_suffix(1);
      return JsonScanner(framed.substr(opening_.size())).object(members);
    }
    if (!JsonScanner(framed).object(members)) {
      return false;
    }
    if (members.size() != 2 || members[0].name != "schema" || members[1].name != "payload" ||
        !members[0].value.bytes.starts_with('{') || !members[1].value.bytes.starts_with('{')) {
      return true;
    }
    const Member payload = members[1];
    opening_.assign(framed.data(), payload.value.bytes.data());
    return split(payload, members);
  }

  bool split(const Member& structure, Members& members) const override {
    return JsonScanner(structure.value.bytes).object(members);
  }

  [[nodiscard]] std::vector<std::string> spelt(std::vector<std::string> names) const override {
    for (std::string& name : names) {
      Buffer out;
      json_syntax().text(out, name);
      name = letters(out.text());
    }
    return names;
  }

  [[nodiscard]] std::string_view plain(std::string_view bytes, std::string& room) const override {
    if (!bytes.starts_with('[') && !bytes.starts_with('{') && !has_optional_escapes(bytes)) {
      return bytes;
    }
    room.clear();
    JsonScanner(bytes).respell(room);
    return room;
  }

  [[nodiscard]] std::string_view letters(std::string_view bytes) const override {
    return bytes.size() < 2 || bytes.front() != '"' ? std::string_view()
                                                    : bytes.substr(1, bytes.size() - 2);
  }

  [[nodiscard]] std::int64_t number(std::string_view bytes) const override {
    std::int64_t value = 0;
    std::from_chars(bytes.begin(), bytes.end(), value);
    return value;
  }

  [[nodiscard]] std::string show(std::string_view bytes, Kind /*kind*/) const override {
    boost::system::error_code error;
    const boost::json::value value =
        bytes.starts_with('"') ? boost::json::parse(bytes, error) : nullptr;
    return value.is_string() ? std::string(value.get_string()) : std::string(bytes);
  }

 private:
  std::string opening_;  ///< The last frame's, which is most of each record.
};

}  // namespace

std::unique_ptr<Parser> make_json_parser() {
  return std::make_unique<JsonParser>();
}

}  // namespace sinkd::formats
