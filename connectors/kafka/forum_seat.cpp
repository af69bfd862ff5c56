#include "connectors/kafka/forum_seat.hpp"

#include <fmt/core.h>

#include "connectors/kafka/errors.hpp"
#include "connectors/kafka/scan.hpp"
#include "core/model/text.hpp"

namespace sinkd::kafka {
namespace {

/// A consumer that has lost its topic, or had a fatal error, does not come back by itself.
constexpr Duration patience_with_consumer = std::chrono::seconds(10);

class GroupSeat final : public Seat {
 public:
  GroupSeat(Venue venue, std::string member, Log log)
      : venue_(std::move(venue)), member_(std::move(member)), log_(std::move(log)) {}

  Result<Roll> roll(Call& call) override {
    serve_consumer();
    Result<Roll> roll = ask(call);
    if (!roll) {
      admin_.reset();
      return roll;
    }
    const Instant now = std::chrono::steady_clock::now();
    if (roll->contains(member_) && consumer_) {
      seen_at_ = now;
      complaint_.clear();
      return roll;
    }
    if (!consumer_ || now - seen_at_ > patience_with_consumer) {
      seen_at_ = now;
      if (const Result<> joining = join(call); !joining) {
        return fail(joining.error());
      }
    }
    return fail(passing_error(
        fmt::format("group '{}' has not taken this daemon in{}", venue_.name, complaint_),
        {"The brokers must allow the consumer's `session.timeout.ms`, which is 6000 unless the "
         "connection's `properties` set it"}));
  }

 private:
  Result<Roll> ask(Call& call) {
    if (!admin_) {
      auto client = Client::make(venue_.connection, {.log = log_});
      if (!client) {
        return fail(client.error());
      }
      admin_ = std::move(*client);
    }
    return call_roll(*admin_, venue_, call);
  }

  /// A consumer joins only once its topic exists.
  Result<> join(Call& call) {
    consumer_.reset();
    if (const Result<TopicState> topic = ensure_forum_topic(*admin_, venue_, call); !topic) {
      return fail(topic.error());
    }
    auto client = Client::make(
        venue_.connection,
        {.type = RD_KAFKA_CONSUMER,
         .defaults = {{"heartbeat.interval.ms", "500"}, {"session.timeout.ms", "6000"}},
         .fixed = {{"auto.offset.reset", "latest"},
                   {"client.id", member_},
                   {"coordinator.query.interval.ms", "2000"},
                   {"enable.auto.commit", "false"},
                   {"group.id", venue_.name},
                   {"group.protocol", "classic"},
                   // Heartbeats have a thread of their own. This ends a daemon whose loop is stuck.
                   {"max.poll.interval.ms", "30000"},
                   {"partition.assignment.strategy", "cooperative-sticky"},
                   {"queued.max.messages.kbytes", "64"}},
         .log = log_});
    if (!client) {
      return fail(client.error());
    }
    consumer_ = std::move(*client);
    const PartitionsHandle topics{rd_kafka_topic_partition_list_new(1)};
    rd_kafka_topic_partition_list_add(topics.get(), venue_.name.c_str(), RD_KAFKA_PARTITION_UA);
    rd_kafka_subscribe(consumer_->handle(), topics.get());
    return {};
  }

  void serve_consumer() {
    if (!consumer_) {
      return;
    }
    rd_kafka_poll(consumer_->handle(), 0);
    while (const MessageHandle message{rd_kafka_consumer_poll(consumer_->handle(), 0)}) {
      if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR &&
          message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        complaint_ = ": " + printable(rd_kafka_message_errstr(message.get()));
      }
    }
  }

  Venue venue_;
  std::string member_;
  Log log_;
  std::string complaint_;
  Instant seen_at_;
  std::unique_ptr<Client> admin_;
  std::unique_ptr<Client> consumer_;
};

}  // namespace

Result<Roll> call_roll(const Client& client, const Venue& venue, Call& call) {
  Result<Roll> roll = group_members(client, venue.name, call);
  if (!roll && roll.error().recovery == Recovery::needs_operator && roll.error().hints.empty()) {
    roll.error().hints = {"Grant it: " + grant_group(venue.connection, venue.name)};
  }
  return roll;
}

std::unique_ptr<Seat> make_seat(const Venue& venue, const std::string& member, const Log& log) {
  return std::make_unique<GroupSeat>(venue, member, log);
}

}  // namespace sinkd::kafka
