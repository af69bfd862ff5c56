#include "config/table_pattern.hpp"

#include <algorithm>
#include <utility>

#include "core/model/text.hpp"

namespace sinkd::config {

TablePattern::TablePattern(std::string_view text, bool globbing, Part usual_schema)
    : schema_(take_part(text, globbing, false)) {
  if (text.empty()) {
    table_ = std::exchange(schema_, std::move(usual_schema));
  } else {
    text.remove_prefix(1);
    table_ = take_part(text, globbing, true);
  }
}

TablePattern::Part TablePattern::take_part(std::string_view& text, bool globbing, bool last) {
  if (text.starts_with('"')) {
    Part quoted;
    std::size_t at = 1;
    for (; at < text.size() && (text[at] != '"' || text.substr(at).starts_with("\"\"")); ++at) {
      at += text[at] == '"' ? 1 : 0;
      quoted.text += text[at];
    }
    if (at + 1 == text.size() || (!last && text.substr(at).starts_with("\"."))) {
      text.remove_prefix(at + 1);
      return quoted;
    }
  }
  const std::string_view plain = last ? text : text.substr(0, text.find('.'));
  text.remove_prefix(plain.size());
  return {.text = std::string(plain),
          .wild = globbing && plain.find_first_of("*?") != std::string_view::npos};
}

bool TablePattern::matches(std::string_view schema, std::string_view table) const {
  return schema_.matches(schema) && table_.matches(table);
}

// Not fnmatch: its `?` follows the locale, and a bracket is a fair character in a table's name.
bool TablePattern::Part::matches(std::string_view name) const {
  if (!wild) {
    return name == text;
  }
  const auto after_one = [](std::string_view rest) {
    return rest.substr(std::max<std::size_t>(utf8_length(rest), 1));
  };
  std::string_view pattern = text;
  std::string_view after_star;
  std::string_view star_ends_at;
  while (!name.empty()) {
    if (pattern.starts_with('*')) {
      after_star = pattern = pattern.substr(1);
      star_ends_at = name;
    } else if (pattern.starts_with('?') || pattern.starts_with(name.front())) {
      name = pattern.starts_with('?') ? after_one(name) : name.substr(1);
      pattern.remove_prefix(1);
    } else if (star_ends_at.empty()) {
      return false;
    } else {
      pattern = after_star;
      name = star_ends_at = after_one(star_ends_at);
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

}  // namespace sinkd::config
