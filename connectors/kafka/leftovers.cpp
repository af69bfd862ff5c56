#include "connectors/kafka/leftovers.hpp"

#include <thread>

namespace sinkd::kafka {
namespace {

/// Long enough for another job's commit to end, which spares most of the needless aborts.
constexpr Duration second_look{50};

Result<std::vector<Partition>> left_open(const Client& client, std::vector<Partition> partitions,
                                         Call& call) {
  const auto ends =
      end_offsets(client, partitions, RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED, call);
  for (const Duration pause : {Duration::zero(), second_look}) {
    std::this_thread::sleep_for(pause);
    const auto stable =
        ends ? end_offsets(client, partitions, RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED, call)
             : ends;
    if (!stable) {
      return fail(stable.error());
    }
    std::erase_if(partitions, [&](const Partition& at) { return stable->at(at) >= ends->at(at); });
    if (partitions.empty()) {
      break;
    }
  }
  return partitions;
}

}  // namespace

Result<> abort_leftovers(Producer& producer, const std::vector<Partition>& partitions,
                         const std::string& key, Call& call) {
  const auto open = left_open(producer.client(), partitions, call);
  if (!open) {
    return fail(open.error());
  }
  for (const auto& [topic, partition] : *open) {
    const auto handle = producer.client().topic(topic);
    rd_kafka_message_t message = make_message(partition, key, {});
    const auto sent =
        handle ? producer.send(handle->get(), {&message, 1}, nullptr, call) : fail(handle.error());
    if (!sent) {
      return sent;
    }
  }
  return producer.abort(call);
}

}  // namespace sinkd::kafka
