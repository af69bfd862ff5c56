#include "core/model/progress.hpp"

namespace sinkd {

void apply_delta(Progress& progress, const Delta& delta) {
  for (const auto& [key, value] : delta) {
    if (value) {
      progress.insert_or_assign(key, *value);
    } else {
      progress.erase(key);
    }
  }
}

void merge_delta(Delta& delta, const Delta& later, std::string_view prefix) {
  for (const auto& [key, value] : later) {
    delta.insert_or_assign(std::string(prefix) + key, value);
  }
}

Progress section(const Progress& progress, std::string_view prefix) {
  Progress entries;
  for (auto entry = progress.lower_bound(prefix);
       entry != progress.end() && entry->first.starts_with(prefix); ++entry) {
    entries.emplace_hint(entries.end(), entry->first.substr(prefix.size()), entry->second);
  }
  return entries;
}

std::string table_prefix(std::string_view table) {
  std::string prefix = "table/";
  for (const char letter : table) {
    if (letter == '/' || letter == '%') {
      prefix += letter == '/' ? "%2F" : "%25";
    } else {
      prefix += letter;
    }
  }
  return prefix + '/';
}

}  // namespace sinkd
