#include "connectors/kafka/topic_scan.hpp"

#include <fmt/core.h>

#include <array>
#include <span>

#include "connectors/kafka/errors.hpp"

namespace sinkd::kafka {
namespace {

constexpr std::size_t messages_at_once = 1024;

/// All of a topic's partitions, in one queue.
class Consumption {
 public:
  Consumption(const Client& client, TopicHandle topic,
              const std::map<Partition, std::int64_t>& ends)
      : topic_(std::move(topic)), queue_(rd_kafka_queue_new(client.handle())) {
    for (const auto& [partition, end] : ends) {
      if (end > 0) {
        rd_kafka_consume_start_queue(topic_.get(), partition.second, RD_KAFKA_OFFSET_BEGINNING,
                                     queue_.get());
        started_.push_back(partition.second);
        unread_[partition.second].end = end;
      }
    }
  }
  Consumption(const Consumption&) = delete;
  Consumption& operator=(const Consumption&) = delete;
  ~Consumption() {
    for (const std::int32_t partition : started_) {
      rd_kafka_consume_stop(topic_.get(), partition);
    }
  }

  [[nodiscard]] bool ended() const { return unread_.empty(); }
  /// Each partition that is left has given all that it can for now.
  [[nodiscard]] bool is_held_up() const {
    return std::ranges::all_of(unread_, [](const auto& it) { return it.second.is_held_up; });
  }

  /// Whether anything came.
  Result<bool> advance(const TopicScan& scan, int timeout_ms) {
    const ssize_t count =
        rd_kafka_consume_batch_queue(queue_.get(), timeout_ms, messages_.data(), messages_.size());
    Result<> fine;
    for (rd_kafka_message_t* message : std::span(messages_.data(), std::max<ssize_t>(count, 0))) {
      fine = fine ? hear(*message, scan) : fine;
      rd_kafka_message_destroy(message);
    }
    return fine ? Result<bool>(count > 0) : fail(fine.error());
  }

 private:
  struct Rest {
    std::int64_t end = 0;
    bool is_held_up = false;
  };

  Result<> hear(const rd_kafka_message_t& message, const TopicScan& scan) {
    const bool is_record = message.err == RD_KAFKA_RESP_ERR_NO_ERROR;
    if (!is_record && message.err != RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      return fail(
          passing_error(fmt::format("cannot read topic '{}': {}", rd_kafka_topic_name(topic_.get()),
                                    rd_kafka_message_errstr(&message))));
    }
    const auto rest = unread_.find(message.partition);
    if (rest == unread_.end()) {
      return {};
    }
    const std::int64_t end = rest->second.end;
    rest->second.is_held_up = !is_record;
    if (message.offset + (is_record ? 1 : 0) >= end) {
      unread_.erase(rest);
    }
    return is_record && message.offset < end ? scan.take(message) : Result<>();
  }

  TopicHandle topic_;
  Handle<rd_kafka_queue_t, rd_kafka_queue_destroy> queue_;
  std::vector<std::int32_t> started_;
  std::map<std::int32_t, Rest> unread_;
  std::array<rd_kafka_message_t*, messages_at_once> messages_{};
};

}  // namespace

std::vector<Partition> partitions_of(const TopicState& topic) {
  std::vector<Partition> partitions;
  partitions.reserve(topic.partitions);
  for (std::int32_t partition = 0; partition < topic.partitions; ++partition) {
    partitions.emplace_back(topic.name, partition);
  }
  return partitions;
}

Result<bool> scan_topic(const Client& client, const TopicState& topic, const TopicScan& scan,
                        Call& call) {
  const auto ends =
      end_offsets(client, partitions_of(topic), RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED, call);
  auto handle = ends ? client.topic(topic.name) : fail(ends.error());
  if (!handle) {
    return fail(handle.error());
  }
  Consumption consumption(client, std::move(*handle), *ends);
  const Wait wait(client, call, fmt::format("read topic '{}'", topic.name));
  for (Instant heard_at = std::chrono::steady_clock::now(); !consumption.ended();) {
    const Result<bool> heard = consumption.advance(scan, wait.step_ms(Duration(10)));
    if (!heard) {
      return heard;
    }
    heard_at = *heard ? std::chrono::steady_clock::now() : heard_at;
    if (!consumption.ended() && consumption.is_held_up() &&
        std::chrono::steady_clock::now() - heard_at > scan.patience()) {
      return false;
    }
    if (!call.stopped() && (*heard || consumption.is_held_up())) {
      call.moved("reading the topic");
    } else if (auto error = wait.over()) {
      return fail(*error);
    }
  }
  return true;
}

}  // namespace sinkd::kafka
