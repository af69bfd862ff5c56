#pragma once

#include <functional>

#include "connectors/kafka/admin.hpp"

namespace sinkd::kafka {

struct TopicScan {
  std::function<Result<>(const rd_kafka_message_t&)> take;
  /// How long to wait for a transaction that was open at the start.
  std::function<Duration()> patience;
};

/// Reads each partition from its start to where it ends now. False if a transaction stayed open,
/// and hid the rest.
Result<bool> scan_topic(const Client& client, const TopicState& topic, const TopicScan& scan,
                        Call& call);

std::vector<Partition> partitions_of(const TopicState& topic);

}  // namespace sinkd::kafka
