#pragma once

#include "connectors/kafka/producer.hpp"

namespace sinkd::kafka {

/// A broker that restarts can abort a transaction without marking that in its partitions. The
/// records stay open there, and the same writer's next commit would publish them, as repeats.
/// So after fencing, this aborts a transaction of ours in each partition that has one open.
/// That does nothing to another writer's. `key` is for the record that has to be written.
Result<> abort_leftovers(Producer& producer, const std::vector<Partition>& partitions,
                         const std::string& key, Call& call);

}  // namespace sinkd::kafka
