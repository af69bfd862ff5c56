#pragma once

#include "connectors/kafka/progress_topic.hpp"
#include "core/model/audit.hpp"

namespace sinkd::kafka {

std::unique_ptr<Audit> make_audit(std::shared_ptr<const Cluster> cluster, Target target,
                                  JobContext job);

}  // namespace sinkd::kafka
