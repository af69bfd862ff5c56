#include "config/value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "config/place.hpp"
#include "config/scalars.hpp"
#include "core/model/text.hpp"

namespace sinkd::config {
namespace {

using Kind = YamlNode::Kind;

/// The value that `parse` finds there, if it is within the bounds.
template <typename T, typename Parse, typename Describe>
T read_within(const Value::Place& place, Parse parse, T fallback, std::pair<T, T> bounds,
              Describe wanted) {
  const std::optional<std::string> text = place.text();
  if (!text) {
    return fallback;
  }
  const std::optional<T> value = parse(*text);
  if (!value || *value < bounds.first || *value > bounds.second) {
    place.note_wrong_text(wanted());
    return fallback;
  }
  return *value;
}

}  // namespace

Value::operator bool() const {
  return place_->node != nullptr;
}

Value Value::required() const {
  if (!*this) {
    place_->note("is missing", "this key is required");
  } else if (place_->is(Kind::empty)) {
    place_->note_wrong_shape("a value");
  } else if (place_->is(Kind::list) && place_->node->children.empty()) {
    place_->note("is an empty list", "give at least one value");
  }
  return *this;
}

void Value::allow_keys(std::initializer_list<std::string_view> keys) const {
  if (!place_->expect_mapping()) {
    return;
  }
  Reading& reading = *place_->reading;
  for (const Child& entry : place_->node->children) {
    if (reading.report.full() || std::ranges::find(keys, entry.key) != keys.end()) {
      continue;
    }
    const auto [known, fresh] = reading.meant_keys.try_emplace(entry.where);
    std::optional<std::string>& meant = known->second;
    if (fresh) {
      meant = nearest_name(entry.key, keys);
      reading.report.add(entry.where, key_path(place_->path, entry.key), "unknown key",
                         suggest(entry.key, keys));
    }
    // The key that was meant is not reported as missing too.
    if (meant && place_->node->find(*meant) == nullptr) {
      reading.settled.insert(key_path(place_->path, *meant));
    }
  }
}

Value Value::operator[](std::string_view key) const {
  const Child* entry = place_->expect_mapping() ? place_->node->find(key) : nullptr;
  return place_->child(entry != nullptr ? *entry : Child{.where = place_->where},
                       key_path(place_->path, key));
}

bool Value::is_mapping() const {
  return place_->is(Kind::mapping);
}

std::vector<std::pair<std::string, Value>> Value::entries() const {
  std::vector<std::pair<std::string, Value>> entries;
  if (place_->expect_mapping()) {
    for (const Child& entry : place_->node->children) {
      entries.emplace_back(entry.key, place_->child(entry, key_path(place_->path, entry.key)));
    }
  }
  return entries;
}

std::vector<Value> Value::list() const {
  std::vector<Value> items;
  if (place_->is(Kind::list)) {
    for (const Child& item : place_->node->children) {
      items.push_back(place_->child(item, fmt::format("{}[{}]", place_->path, items.size())));
    }
  } else if (*this && !place_->is(Kind::empty)) {
    items.push_back(*this);
  }
  return items;
}

std::string Value::text(std::string_view fallback) const {
  return place_->text().value_or(std::string(fallback));
}

std::string Value::secret() const {
  return *place_->reading->secrets.insert(text()).first;
}

void Value::conceal(std::string_view part) const {
  place_->reading->secrets.emplace(part);
}

std::string Value::verbatim() const {
  return place_->expect_scalar() ? place_->node->text : std::string();
}

std::filesystem::path Value::path() const {
  const std::optional<std::string> name = place_->text();
  if (name && name->empty()) {
    place_->note("is empty", "give a path");
  } else if (name && name->starts_with("~/")) {
    place_->note("'~' is not expanded in a path", "write ${HOME} instead");
  }
  const std::filesystem::path full = (folder() / name.value_or("")).lexically_normal();
  return full.has_filename() ? full : full.parent_path();
}

bool Value::boolean(bool fallback) const {
  return read_within(*place_, parse_boolean, fallback, {false, true},
                     [] { return "true or false"; });
}

std::int64_t Value::integer(std::int64_t fallback, std::int64_t min, std::int64_t max) const {
  return read_within(*place_, parse_integer, fallback, {min, max},
                     [&] { return fmt::format("a whole number from {} to {}", min, max); });
}

Duration Value::duration(Duration fallback, Duration min) const {
  return read_within(*place_, parse_duration, fallback, {min, max_duration}, [&] {
    return fmt::format("a duration from {} to {}, in ms, s, m, h or d (such as 30s)",
                       duration_text(min), duration_text(max_duration));
  });
}

std::uint64_t Value::size(std::uint64_t fallback, std::uint64_t min, std::uint64_t max) const {
  return read_within(*place_, parse_size, fallback, {min, max}, [&] {
    const bool bounded = max < std::numeric_limits<std::int64_t>::max();
    return fmt::format("a size from {} {}, in B, KB, KiB, MB, MiB, GB or GiB (such as 512KiB)",
                       size_text(min), bounded ? "to " + size_text(max) : "up");
  });
}

std::size_t Value::keyword_index(const std::vector<std::string_view>& words) const {
  const std::optional<std::string> word = place_->text();
  if (!word) {
    return 0;
  }
  const auto found = std::ranges::find(words, lower_case(*word), lower_case);
  if (found == words.end()) {
    place_->note_unknown_name("value", words);
    return 0;
  }
  return found - words.begin();
}

std::filesystem::path Value::folder() const {
  return place_->reading->folder;
}

bool Value::unknown() const {
  return place_->settled();
}

void Value::refuse(std::string_view cause, std::string_view fix) const {
  std::string message = fmt::format("{}{}{}", cause, fix.empty() ? "" : "; ", fix);
  // A connector may quote the text that it was given, and a variable may hold anything.
  const auto& expansions = place_->reading->expansions;
  const auto expanded = expansions.find(place_->node);
  if (expanded != expansions.end()) {
    for (const std::string& inserted : expanded->second.inserted) {
      message = replace_word(std::move(message), inserted, "${...}");
    }
  }
  if (place_->is(Kind::mapping) && !unknown()) {
    // Several things may be wrong with one mapping.
    place_->reading->report.add(place_->where, place_->path, message);
  } else {
    place_->note(message);
  }
}

}  // namespace sinkd::config
