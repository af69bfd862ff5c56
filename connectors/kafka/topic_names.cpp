#include "connectors/kafka/topic_names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "connectors/formats/unicode.hpp"
#include "connectors/kafka/errors.hpp"
#include "core/model/placeholders.hpp"
#include "core/model/text.hpp"

namespace sinkd::kafka {
namespace {

constexpr std::size_t longest_name = 249;

std::string made_legal(std::string_view name) {
  return formats::underscored(name, ".-");
}

const std::string& pattern_for(const Target& target, const Table& table) {
  const auto first = std::ranges::find_if(target.overrides, [&](const TopicOverride& entry) {
    return entry.tables.matches(table.schema, table.name);
  });
  return first == target.overrides.end() || !first->topic ? target.topic.name : *first->topic;
}

}  // namespace

bool is_legal_topic(std::string_view name) {
  return !name.empty() && name.size() <= longest_name && name != "." && name != ".." &&
         made_legal(name) == name;
}

bool is_kafkas_own(std::string_view topic) {
  return topic == "__consumer_offsets" || topic == "__transaction_state";
}

std::string expand_topic(std::string_view pattern, std::string_view schema,
                         std::string_view table) {
  return expand(pattern, {{"{schema}", schema}, {"{table}", table}});
}

Result<std::string> TopicNames::of(const Table& table) {
  const std::string wanted = expand_topic(pattern_for(target_, table), table.schema, table.name);
  std::string name = made_legal(wanted);
  const auto unusable = [&](std::string_view why) {
    return fail(lasting_error(fmt::format("table '{}' would go to topic '{}', {}",
                                          printable(table.full_name()), name, why),
                              {"Give the table a `topic` of its own in `overrides`"}));
  };
  if (!is_legal_topic(name)) {
    return unusable("which is not a legal name: it may have up to 249 characters");
  }
  if (name == connection_.progress_topic || is_kafkas_own(name)) {
    return unusable("which is not for data");
  }
  const Claim& claim = claims_.try_emplace(name, wanted, table.full_name()).first->second;
  if (claim.wanted != wanted) {
    return unusable(
        fmt::format("like table '{}', since `_` stands in for what a topic's name "
                    "cannot have",
                    printable(claim.table)));
  }
  return name;
}

}  // namespace sinkd::kafka
