#include "config/syntax.hpp"

#include <yaml-cpp/exceptions.h>

#include <algorithm>
#include <array>
#include <cstddef>

namespace sinkd::config {
namespace {

namespace said = YAML::ErrorMsg;

constexpr auto npos = std::string_view::npos;

/// Whether a key or a value can start after this part of a line.
bool ends_before_value(std::string_view before) {
  const std::size_t last = before.find_last_not_of(" \t");
  return last == npos || std::string_view("[{,").contains(before[last]) ||
         (std::string_view(":-").contains(before[last]) && last + 1 < before.size());
}

std::size_t closing_quote(std::string_view line, std::size_t opening) {
  const char quote = line[opening];
  for (std::size_t at = opening + 1; at < line.size(); ++at) {
    if (line.substr(at).starts_with(quote == '"' ? "\\" : "''")) {
      ++at;
    } else if (line[at] == quote) {
      return at;
    }
  }
  return npos;
}

/// The line without its comment and its quoted texts, or nothing if a quote is left open.
std::optional<std::string> outside_quotes(std::string_view line) {
  std::string bare;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '#' && (at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t')) {
      break;
    }
    if ((line[at] == '"' || line[at] == '\'') && ends_before_value(bare)) {
      at = closing_quote(line, at);
      if (at == npos) {
        return std::nullopt;
      }
    }
    bare += line[at];
  }
  return bare;
}

std::optional<Slip> find_slip(std::string_view line) {
  const std::optional<std::string> bare = outside_quotes(line);
  if (!bare) {
    return Slip{"a quote opens on this line and does not close", "add the closing quote"};
  }
  const std::size_t indent = bare->find_first_not_of(" \t");
  if (indent != npos && bare->find('\t') < indent) {
    return Slip{"this line is indented with a tab", "indent with spaces"};
  }
  if (indent != npos && bare->substr(indent).starts_with("```")) {
    return Slip{"this line is a Markdown fence, not YAML", "remove it"};
  }
  const std::size_t variable = bare->rfind("${");
  const std::size_t bracket = bare->find_first_of("[{");
  if (variable != npos && bracket < variable && ends_before_value(bare->substr(0, bracket))) {
    return Slip{"a variable inside [...] or {...} needs quotes", R"(write it as "${NAME}")"};
  }
  return find_lookalike(*bare);
}

bool is_about_brackets(std::string_view message) {
  return message == said::END_OF_SEQ_FLOW || message == said::END_OF_MAP_FLOW ||
         message == said::FLOW_END;
}

Slip reword(std::string_view message) {
  if (message == said::UNKNOWN_ANCHOR || message == said::ALIAS_NOT_FOUND ||
      message == said::CHAR_IN_ALIAS) {
    return {"a value that starts with * is an alias, and no anchor above it in this file matches",
            R"(put a pattern in quotes, as in "*.log")"};
  }
  if (message.starts_with(said::INVALID_ESCAPE) || message.starts_with(said::INVALID_UNICODE) ||
      message == said::INVALID_HEX) {
    return {"a backslash in double quotes starts an escape, and this one is not valid",
            R"(use single quotes, as in '^\d+')"};
  }
  if (is_about_brackets(message)) {
    return {"not valid YAML: a bracket or a comma is missing or out of place",
            "close each [ and {, and put quotes around a value that holds any of [ ] { } , ?"};
  }
  // What follows a colon in the parser's message comes from the file.
  return {"not valid YAML: " + std::string(message.substr(0, message.find(':'))),
          "check the indentation and the space after each colon, here and on the line above, and "
          "put quotes around a value that holds ': ' or starts with punctuation"};
}

}  // namespace

std::optional<Slip> find_lookalike(std::string_view unquoted) {
  constexpr std::array spaces{"\u00A0", "\u2007", "\u2009", "\u200B",
                              "\u202F", "\u2060", "\u3000", "\uFEFF"};
  constexpr std::array quotes{"\u2018", "\u2019", "\u201C", "\u201D", "\u201E"};
  if (std::ranges::any_of(spaces, [&](const char* space) { return unquoted.contains(space); })) {
    return Slip{"this line holds a non-breaking or invisible space",
                "retype it with plain spaces, or put the value in quotes if it is meant"};
  }
  if (std::ranges::any_of(quotes, [&](const char* quote) {
        const std::size_t at = unquoted.find(quote);
        return at != npos && ends_before_value(unquoted.substr(0, at));
      })) {
    return Slip{"a curly quote does not quote in YAML", "use straight quotes"};
  }
  return std::nullopt;
}

Slip explain_syntax_error(std::string_view text, const SyntaxError& error) {
  int number = 0;
  while (!text.empty() && number < error.line) {
    const std::string_view current = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(current.size() + 1, text.size()));
    if (++number < error.last_good_line) {
      continue;
    }
    if (std::optional<Slip> slip = find_slip(current)) {
      slip->line = number;
      return *slip;
    }
  }
  Slip slip = reword(error.message);
  const bool left_open = is_about_brackets(error.message) && error.bracket_line != 0;
  slip.line = left_open ? error.bracket_line : std::max(number, 1);
  return slip;
}

}  // namespace sinkd::config
