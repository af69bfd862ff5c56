#include "connectors/formats/lists.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "connectors/formats/json_string.hpp"
#include "connectors/formats/unicode.hpp"

namespace sinkd::formats {
namespace {

bool skip(std::string_view& text, std::string_view mark) {
  const bool found = text.starts_with(mark);
  text.remove_prefix(found ? mark.size() : 0);
  return found;
}

/// Moves a text in double quotes, with backslash escapes, from the start of `text` to `out`.
bool take_quoted(std::string_view& text, std::string& out) {
  out.clear();
  if (!skip(text, "\"")) {
    return false;
  }
  while (!skip(text, "\"")) {
    skip(text, "\\");
    if (text.empty()) {
      return false;
    }
    out += text.front();
    text.remove_prefix(1);
  }
  return true;
}

struct Entry {
  std::string key;
  std::optional<std::string> value;
  std::pair<std::size_t, std::size_t> rank;
};

/// Debezium's text has the order of a Java HashMap: by bucket, and within one as they came.
void order_as_java(std::vector<Entry>& entries) {
  std::size_t buckets = 16;
  while (entries.size() > buckets / 4 * 3) {
    buckets *= 2;
  }
  for (std::size_t index = 0; index < entries.size(); ++index) {
    std::uint32_t hash = 0;
    for (const char16_t unit : utf16(entries[index].key)) {
      hash = (31 * hash) + unit;
    }
    entries[index].rank = {(hash ^ (hash >> 16)) % buckets, index};
  }
  std::ranges::sort(entries, {}, &Entry::rank);
}

}  // namespace

ArrayScanner::ArrayScanner(std::string_view array, std::string& room) : rest_(array), room_(room) {
  if (array.starts_with('[')) {
    rest_.remove_prefix(array.find('=') + 1);
  }
}

ArrayScanner::Token ArrayScanner::next() {
  skip(rest_, ",");
  if (rest_.empty()) {
    return Token::end;
  }
  if (skip(rest_, "{")) {
    return Token::open;
  }
  if (skip(rest_, "}")) {
    return Token::close;
  }
  if (rest_.starts_with('"')) {
    const bool whole = take_quoted(rest_, room_);
    item_ = room_;
    return whole ? Token::item : Token::malformed;
  }
  item_ = rest_.substr(0, rest_.find_first_of(",}"));
  rest_.remove_prefix(item_.size());
  if (item_.empty()) {
    return Token::malformed;
  }
  return item_ == "NULL" ? Token::null : Token::item;
}

bool write_map_as_json(Buffer& out, std::string_view map) {
  std::vector<Entry> entries;
  for (; !map.empty(); skip(map, ", ")) {
    Entry& entry = entries.emplace_back();
    if (!take_quoted(map, entry.key) || !skip(map, "=>") ||
        !(skip(map, "NULL") || take_quoted(map, entry.value.emplace()))) {
      return false;
    }
  }
  order_as_java(entries);
  out.append('{');
  for (const Entry& entry : entries) {
    out.append(&entry == entries.data() ? "" : ",");
    write_json_string(out, entry.key);
    out.append(':');
    if (entry.value) {
      write_json_string(out, *entry.value);
    } else {
      out.append("null");
    }
  }
  out.append('}');
  return true;
}

}  // namespace sinkd::formats
