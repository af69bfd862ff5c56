#pragma once

#include "connectors/kafka/settings.hpp"
#include "core/model/forum.hpp"

namespace sinkd::kafka {

/// A cluster of daemons meets in a consumer group and a compacted topic, both of one name. The
/// group is only the roll: what it assigns means nothing.
ForumPlan forum(const Connection& connection, const std::string& cluster);

}  // namespace sinkd::kafka
