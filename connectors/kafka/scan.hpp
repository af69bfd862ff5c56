#pragma once

#include "connectors/kafka/client.hpp"

namespace sinkd::kafka {

using MessageHandle = Handle<rd_kafka_message_t, rd_kafka_message_destroy>;

/// A consumer of committed records that needs no group. `defaults` tune it.
inline Result<std::unique_ptr<Client>> make_consumer(const Connection& connection,
                                                     Properties defaults, const Log& log) {
  defaults.insert({{"fetch.error.backoff.ms", "50"},
                   {"fetch.queue.backoff.ms", "1"},
                   {"fetch.wait.max.ms", "10"}});
  return Client::make(connection, {.type = RD_KAFKA_CONSUMER,
                                   .defaults = std::move(defaults),
                                   .fixed = {{"auto.commit.enable", "false"},
                                             {"auto.offset.reset", "error"},
                                             {"enable.partition.eof", "true"},
                                             {"isolation.level", "read_committed"}},
                                   .log = log});
}

/// A client for a Scan. At the end of the topic, each of its requests waits for `fetch_wait`.
inline Result<std::unique_ptr<Client>> make_scanner(const Connection& connection, const Log& log,
                                                    Duration fetch_wait) {
  return make_consumer(connection,
                       {{"fetch.wait.max.ms", std::to_string(fetch_wait.count())},
                        {"queued.max.messages.kbytes", "1024"},
                        {"queued.min.messages", "10000"}},
                       log);
}

/// Partition 0 of a topic, from its start. This is librdkafka's simple consumer, because the other
/// needs a group, and an ACL for it.
class Scan {
 public:
  Scan(const Client& client, TopicHandle topic) : client_(client), topic_(std::move(topic)) {
    rd_kafka_consume_start(topic_.get(), 0, RD_KAFKA_OFFSET_BEGINNING);
    rd_kafka_topic_partition_list_add(partition_.get(), rd_kafka_topic_name(topic_.get()), 0);
  }
  Scan(const Scan&) = delete;
  Scan& operator=(const Scan&) = delete;
  ~Scan() { rd_kafka_consume_stop(topic_.get(), 0); }

  MessageHandle next(int timeout_ms) {
    return MessageHandle{rd_kafka_consume(topic_.get(), 0, timeout_ms)};
  }

  /// Also moves past transaction markers, which `next` never returns.
  std::int64_t position() {
    rd_kafka_position(client_.handle(), partition_.get());
    return partition_->elems->offset;
  }

 private:
  const Client& client_;
  TopicHandle topic_;
  PartitionsHandle partition_{rd_kafka_topic_partition_list_new(1)};
};

}  // namespace sinkd::kafka
