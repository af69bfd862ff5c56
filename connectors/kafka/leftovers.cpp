#include "connectors/kafka/leftovers.hpp"

#include <thread>

namespace sinkd::kafka {
namespace {

/// Long enough for another job's commit to end, which spares most of the needless aborts.
constexpr Duration second_look{50};

Result<std::vector<std::int32_t>> partitions_left_open(const Client& client,
                                                       const std::string& topic, int partitions,
                                                       Call& call) {
  const auto ends =
      end_offsets(client, topic, partitions, RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED, call);
  std::vector<std::int32_t> open;
  for (const Duration pause : {Duration::zero(), second_look}) {
    std::this_thread::sleep_for(pause);
    const auto stable =
        ends ? end_offsets(client, topic, partitions, RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED, call)
             : ends;
    if (!stable) {
      return fail(stable.error());
    }
    open.clear();
    for (std::int32_t partition = 0; partition < partitions; ++partition) {
      if (stable->at(partition) < ends->at(partition)) {
        open.push_back(partition);
      }
    }
    if (open.empty()) {
      break;
    }
  }
  return open;
}

}  // namespace

Result<> abort_leftovers(Producer& producer, const std::string& topic, int partitions,
                         const std::string& key, Call& call) {
  const auto open = partitions_left_open(producer.client(), topic, partitions, call);
  const auto handle = open ? producer.client().topic(topic) : fail(open.error());
  if (!handle) {
    return fail(handle.error());
  }
  for (const std::int32_t partition : *open) {
    rd_kafka_message_t message = make_message(key, {});
    if (auto sent = producer.send(handle->get(), partition, {&message, 1}, nullptr, call); !sent) {
      return sent;
    }
  }
  return producer.abort(call);
}

}  // namespace sinkd::kafka
