#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/kafka/settings.hpp"
#include "core/model/error.hpp"
#include "core/model/table.hpp"

namespace sinkd::kafka {

bool is_legal_topic(std::string_view name);
bool is_kafkas_own(std::string_view topic);

/// With the names in place of `{schema}` and `{table}`.
std::string expand_topic(std::string_view pattern, std::string_view schema, std::string_view table);

/// Says which topic each table goes to. The arguments must outlive it.
class TopicNames {
 public:
  TopicNames(const Connection& connection, const Target& target)
      : connection_(connection), target_(target) {}

  /// Fails if that could be no topic of ours, or is another table's only by accident.
  Result<std::string> of(const Table& table);

 private:
  struct Claim {
    std::string wanted;  ///< The name before it was made legal.
    std::string table;
  };

  const Connection& connection_;
  const Target& target_;
  std::map<std::string, Claim> claims_;  ///< By topic.
};

}  // namespace sinkd::kafka
