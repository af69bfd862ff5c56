#pragma once

#include "connectors/kafka/record_size.hpp"
#include "connectors/kafka/topics.hpp"
#include "core/model/table.hpp"

namespace sinkd::kafka {

/// A data topic, as one attempt has found it.
struct Outlet {
  Topic topic;
  TableRef table;  ///< One of those that go here, for an error to name.
  SizeLimit limit;
  TopicHandle handle;      ///< Made for the first record, since librdkafka tends each all the time.
  bool written = false;    ///< Since the latest commit.
  bool too_small = false;  ///< It has refused a record for its size, and the limit may be stale.
};

}  // namespace sinkd::kafka
