#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

namespace sinkd {

struct Placeholder {
  std::string_view word;  ///< Like `{table}`.
  std::string_view value;
};

/// In one pass, so a value that looks like a placeholder stays as it is.
inline std::string expand(std::string_view pattern,
                          std::initializer_list<Placeholder> placeholders) {
  std::string text;
  while (!pattern.empty()) {
    const auto* const found = std::ranges::find_if(
        placeholders, [&](const Placeholder& it) { return pattern.starts_with(it.word); });
    const bool expands = found != placeholders.end();
    text += expands ? found->value : pattern.substr(0, 1);
    pattern.remove_prefix(expands ? found->word.size() : 1);
  }
  return text;
}

}  // namespace sinkd
