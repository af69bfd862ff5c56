#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/text.hpp"

namespace sinkd::sql {

using Names = std::vector<std::string>;

inline bool among(const Names& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

inline std::string full_name_of(const std::string& schema, const std::string& name) {
  return schema.empty() ? name : schema + '.' + name;
}

template <typename Range>
std::string joined(const Range& items, std::string_view separator = ", ") {
  return fmt::to_string(fmt::join(items, separator));
}

template <typename Range, typename Render>
std::string joined(const Range& items, std::string_view separator, const Render& render) {
  Names texts;
  for (const auto& item : items) {
    texts.emplace_back(std::invoke(render, item));
  }
  return joined(texts, separator);
}

inline std::string reset_table_command(std::string_view job, std::string_view table) {
  return fmt::format("`sinkd reset {} --table {} --yes`", job, shell_word(table));
}

/// In lower-case hexadecimal, as the servers give it.
std::string sha256(std::string_view bytes);

}  // namespace sinkd::sql
