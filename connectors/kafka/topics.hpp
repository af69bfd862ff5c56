#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/kafka/acls.hpp"
#include "connectors/kafka/admin.hpp"

// What holds for data topics and the progress topic alike.
namespace sinkd::kafka {

/// A broker's default for `max.message.bytes`.
inline constexpr std::size_t usual_size_limit = 1'048'588;

struct Topic {
  TopicState state;
  std::optional<Config> config;  ///< Nothing if the topic is not there, or we may not see this.

  /// Of one batch of records.
  [[nodiscard]] std::size_t size_limit() const;
  [[nodiscard]] bool compacted() const;
};

/// Fails unless our user may do these things to each topic, should it exist.
Result<std::vector<Topic>> find_topics(const Client& client, const std::vector<std::string>& names,
                                       const Operations& operations, Call& call);
Result<Topic> find_topic(const Client& client, const std::string& name,
                         const Operations& operations, Call& call);

/// A topic that someone else has just created is as good.
Result<> create_topics(const Client& client, const std::vector<TopicLayout>& layouts,
                       Creation creation, Call& call);

/// Looks until the topics exist with all their leaders, which takes a moment after their creation.
Result<std::vector<Topic>> await_topics(const Client& client, const std::vector<std::string>& names,
                                        const Operations& operations, Call& call);

Result<> require_access(const Connection& connection, const TopicState& topic,
                        const Operations& operations);

/// Why the topic can take no records just now, if it cannot.
std::optional<Link::Trouble> replica_shortage(const TopicState& state,
                                              const std::optional<Config>& config);

/// Warns of settings that we cannot see, or with which a broker's crash loses records.
Findings review_durability(const Connection& connection, const Topic& topic);

/// The command that gives a topic these settings, such as `a=1,b=2`.
std::string alter_command(const Connection& connection, std::string_view topic,
                          std::string_view settings);

}  // namespace sinkd::kafka
