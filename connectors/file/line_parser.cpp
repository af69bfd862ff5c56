#include "connectors/file/line_parser.hpp"

#include <simdjson.h>

#include <string>

#include "core/model/text.hpp"

namespace sinkd::file {
namespace {

constexpr std::string_view json_space = " \t\r\n";
constexpr std::string_view replacement = "\uFFFD";

std::optional<Channel> channel_named(std::string_view name) {
  if (name == "stdout") {
    return Channel::out;
  }
  return name == "stderr" ? std::optional(Channel::err) : std::nullopt;
}

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(std::min(text.size(), word.size() + 1));
  return word;
}

/// `TIME STREAM TAGS TEXT`, where the first of the tags is `P` or `F`.
std::optional<Output> cri_output(std::string_view line) {
  const std::string_view time = take_word(line);
  const auto channel = channel_named(take_word(line));
  const std::string_view tags = take_word(line);
  const std::string_view tag = tags.substr(0, tags.find(':'));
  if (!time.contains('T') || !channel || (tag != "P" && tag != "F")) {
    return std::nullopt;
  }
  return Output{.channel = *channel, .time = time, .text = line, .partial = tag == "P"};
}

/// JSON allows numbers of any size, and simdjson does not. Two digits of each run are as valid
/// or invalid as all of them.
std::string with_short_numbers(std::string_view json) {
  std::string shortened;
  bool quoted = false;
  bool escaped = false;
  int digits = 0;
  for (const char character : json) {
    digits = !quoted && character >= '0' && character <= '9' ? digits + 1 : 0;
    quoted ^= character == '"' && !escaped;
    escaped = character == '\\' && !escaped;
    if (digits <= 2) {
      shortened += character;
    }
  }
  return shortened;
}

/// The bytes that one U+FFFD stands for: the start of a character that was cut short, or else one.
std::size_t stray_length(std::string_view text) {
  for (std::size_t size = std::min<std::size_t>(text.size(), 3); size > 1; --size) {
    if (utf8_length(std::string(text.substr(0, size)) + "\x80\x80") > size) {
      return size;
    }
  }
  return 1;
}

std::string with_replacements(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    valid += length > 0 ? text.substr(0, length) : replacement;
    text.remove_prefix(length > 0 ? length : stray_length(text));
  }
  return valid;
}

/// A container's text has to be shorter than its line, so each U+FFFD is one invalid byte again
/// until the record is encoded.
std::string without_replacements(std::string_view text) {
  std::string shortened;
  while (!text.empty()) {
    const bool replaced = text.starts_with(replacement);
    shortened += replaced ? '\xFF' : text.front();
    text.remove_prefix(replaced ? replacement.size() : 1);
  }
  return shortened;
}

}  // namespace

struct LineParser::Json {
  simdjson::dom::parser parser;
  simdjson::dom::object object;

  simdjson::error_code parse(std::string_view text) {
    return parser.parse(text.data(), text.size()).get(object);
  }
};

LineParser::LineParser() : json_(std::make_unique<Json>()) {}

LineParser::~LineParser() = default;

std::optional<Output> LineParser::output(std::string_view line, Parse format) {
  return format == Parse::cri ? cri_output(line) : docker_output(line);
}

std::optional<Output> LineParser::docker_output(std::string_view line) {
  Output output;
  std::string_view stream;
  if (!object(line) || json_->object["log"].get(output.text) != simdjson::SUCCESS ||
      json_->object["stream"].get(stream) != simdjson::SUCCESS ||
      json_->object["time"].get(output.time) != simdjson::SUCCESS || !channel_named(stream)) {
    return std::nullopt;
  }
  if (repaired()) {
    text_ = without_replacements(output.text);
    output.text = text_;
  }
  output.channel = *channel_named(stream);
  output.partial = !output.text.ends_with('\n');
  if (!output.partial) {
    output.text.remove_suffix(output.text.ends_with("\r\n") ? 2 : 1);
  }
  return output;
}

std::optional<std::string_view> LineParser::object(std::string_view line) {
  line.remove_prefix(std::min(line.size(), line.find_first_not_of(json_space)));
  line = line.substr(0, line.find_last_not_of(json_space) + 1);
  if (!line.starts_with('{')) {
    return std::nullopt;
  }
  repaired_.clear();
  simdjson::error_code error = json_->parse(line);
  if (error == simdjson::UTF8_ERROR) {
    repaired_ = with_replacements(line);
    line = repaired_;
    error = json_->parse(line);
  }
  if (error == simdjson::NUMBER_ERROR) {
    error = json_->parse(with_short_numbers(line));
  }
  return error == simdjson::SUCCESS ? std::optional(line) : std::nullopt;
}

bool LineParser::has_key(std::string_view key) const {
  return json_->object[key].error() == simdjson::SUCCESS;
}

}  // namespace sinkd::file
