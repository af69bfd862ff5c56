#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "connectors/kafka/client.hpp"

// Questions to the brokers. Each is asked again while the answer is one that passes, such as
// "not the leader", until the call is over.
namespace sinkd::kafka {

struct ClusterState {
  std::string id;
  std::vector<std::int32_t> brokers;
};

enum class Presence : std::uint8_t {
  present,
  missing,
  hidden,  ///< We may not even know whether it exists.
};

struct TopicState {
  std::string name;
  Presence presence = Presence::missing;
  std::string id;  ///< A topic made again under the same name has another.
  int partitions = 0;
  bool leaderless = false;  ///< Some partition has no leader.
  std::size_t fewest_in_sync = std::numeric_limits<std::size_t>::max();
  /// Our user's operations, in capitals. Empty if the broker does not say.
  std::set<std::string> allowed;
};

/// The broker's verdict on one request.
struct Verdict {
  Code code = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::string text;
};

/// No ACL allows it.
bool is_denial(Code code);

enum class Creation : std::uint8_t { real, dry_run };

Result<ClusterState> describe_cluster(const Client& client, Call& call);

/// In the order of `names`.
Result<std::vector<TopicState>> describe_topics(const Client& client,
                                                const std::vector<std::string>& names, Call& call);

/// The settings of topics, or of the broker with that id. Nothing where we may not see them.
Result<std::vector<std::optional<Config>>> describe_configs(const Client& client,
                                                            rd_kafka_ResourceType_t type,
                                                            const std::vector<std::string>& names,
                                                            Call& call);

/// A verdict on each, in order.
Result<std::vector<Verdict>> request_topics(const Client& client,
                                            const std::vector<TopicLayout>& layouts,
                                            Creation creation, Call& call);

/// The `client.id` of each member of a consumer group. It fails, instead of asking again, if the
/// group's coordinator has moved: librdkafka would go on asking the former.
Result<std::set<std::string>> group_members(const Client& client, const std::string& group,
                                            Call& call);

/// A topic's name, and the number of one of its partitions.
using Partition = std::pair<std::string, std::int32_t>;

/// With `read_committed`, that is where a partition's oldest open transaction starts.
/// `RD_KAFKA_OFFSET_SPEC_EARLIEST` gives the other end.
Result<std::map<Partition, std::int64_t>> end_offsets(
    const Client& client, const std::vector<Partition>& partitions,
    rd_kafka_IsolationLevel_t isolation, Call& call,
    rd_kafka_OffsetSpec_t end = RD_KAFKA_OFFSET_SPEC_LATEST);

/// Likewise, of partition 0.
Result<std::int64_t> end_offset(const Client& client, const std::string& topic,
                                rd_kafka_IsolationLevel_t isolation, Call& call);

}  // namespace sinkd::kafka
