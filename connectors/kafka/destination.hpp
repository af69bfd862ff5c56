#pragma once

#include <memory>

#include "connectors/kafka/progress_topic.hpp"
#include "core/model/plan.hpp"

namespace sinkd::kafka {

/// One attempt at writing a job's rows to topics, in transactions that carry its progress.
std::unique_ptr<Destination> make_destination(std::shared_ptr<Cluster> cluster, Target target,
                                              JobContext job);

}  // namespace sinkd::kafka
