#include "connectors/kafka/audit.hpp"

#include <fmt/core.h>

#include "connectors/formats/readback/messages.hpp"
#include "connectors/kafka/identity.hpp"
#include "connectors/kafka/scan.hpp"
#include "connectors/kafka/schema_registry.hpp"
#include "connectors/kafka/topic_names.hpp"
#include "connectors/kafka/topic_scan.hpp"

namespace sinkd::kafka {
namespace {

/// Behind the job's own open transaction there is nothing that it has committed, once the markers
/// of the last are in. Behind another writer's there may be, until that times out.
constexpr Duration wait_for_own_transaction = std::chrono::seconds(2);
constexpr Duration wait_for_others_transaction = std::chrono::seconds(30);

/// Of Held::order, below the time.
constexpr int bits_of_a_count = 20;

bool writes_to(const Target& target, const std::string& topic) {
  return target.topic.name == topic ||
         std::ranges::count(target.overrides, topic, &TopicOverride::topic) > 0;
}

std::optional<std::string_view> part_of(const void* bytes, std::size_t size) {
  return bytes == nullptr ? std::nullopt
                          : std::optional(std::string_view(static_cast<const char*>(bytes), size));
}

class KafkaAudit final : public formats::FormAudit {
 public:
  KafkaAudit(std::shared_ptr<const Cluster> cluster, Target target, JobContext job)
      : cluster_(std::move(cluster)), target_(std::move(target)), job_(std::move(job)) {}

  Result<std::vector<Holding>> open(const Tables& tables, const Progress& defined,
                                    Call& call) override {
    defined_ = defined;
    // Enough to keep this thread busy, while the records stay in the processor's cache.
    auto client = make_consumer(cluster_->connection,
                                {{"fetch.max.bytes", "1048576"},
                                 {"queued.max.messages.kbytes", "4096"},
                                 {"queued.min.messages", "20000"}},
                                job_.log);
    if (!client) {
      return fail(client.error());
    }
    client_ = std::move(*client);
    TopicNames names(cluster_->connection, target_);
    std::vector<std::pair<const Route*, std::size_t>> places;
    for (const TableRef& table : tables) {
      const Result<std::string> name = names.of(*table);
      if (!name) {
        return fail(name.error());
      }
      Route& route = routes_[*name];
      places.emplace_back(&route, route.senders.size());
      route.senders.push_back({.index = places.size() - 1, .table = table});
    }
    for (auto& [name, route] : routes_) {
      if (const Result<> prepared = prepare(name, route, call); !prepared) {
        return fail(prepared.error());
      }
    }
    for (const auto& [route, sender] : places) {
      adopt(route->reader->form(sender));
    }
    return holdings();
  }

  Result<> scan(Register& found, Call& call) override {
    call_ = &call;
    for (const auto& [name, route] : routes_) {
      const auto is_wanted = [&](const Sender& sender) { return found.wants(sender.index); };
      if (std::ranges::any_of(route.senders, is_wanted)) {
        if (Result<> read = scan(route, found, call); !read) {
          return read;
        }
      }
    }
    return {};
  }

 private:
  using Sender = formats::Channel::Sender;
  using Note = void (Register::*)(std::size_t table, std::string_view text);

  struct Route {
    void note(Register& found, Note what, std::string_view text) const {
      for (const Sender& sender : senders) {
        (found.*what)(sender.index, text);
      }
    }

    std::vector<Sender> senders;
    Topic topic;
    std::unique_ptr<formats::MessageReader> reader;
  };

  Result<> prepare(const std::string& name, Route& route, Call& call) {
    Result<Topic> topic = find_topic(*client_, name, {"Read"}, call);
    if (!topic) {
      return fail(topic.error());
    }
    route.topic = std::move(*topic);
    formats::Channel channel{
        .senders = route.senders,
        .options = target_.encoding,
        .node = job_.node,
        .is_spread = route.topic.state.partitions > 1,
        .find_schema = [this](std::uint32_t id) { return registry_.schema_of(id, *call_); }};
    for (const auto& [job, target] : cluster_->targets) {
      if (job != job_.name) {
        channel.is_shared = channel.is_shared || writes_to(target, name);
        channel.other_names.insert(target.encoding.name);
      }
    }
    auto reader = formats::make_message_reader(std::move(channel));
    if (!reader) {
      return fail(reader.error());
    }
    route.reader = std::move(*reader);
    call.moved("looking at the topics");
    return {};
  }

  Result<> scan(const Route& route, Register& found, Call& call) {
    const TopicState& topic = route.topic.state;
    if (topic.presence != Presence::present) {
      route.note(found, &Register::remark, fmt::format("there is no topic '{}'", topic.name));
      return {};
    }
    std::vector<std::uint64_t> orders(topic.partitions);
    const auto take = [&](const rd_kafka_message_t& message) -> Result<> {
      // By time among partitions, since a key moves when they are added to.
      const std::uint64_t time =
          std::max<std::int64_t>(rd_kafka_message_timestamp(&message, {}), 0);
      std::uint64_t& order = orders[message.partition];
      order = std::max(order + 1, time << bits_of_a_count);
      const Result<bool> is_ours =
          route.reader->read({.key = part_of(message.key, message.key_len),
                              .value = part_of(message.payload, message.len),
                              .order = order,
                              .written_at = WallTime(Duration(time))},
                             found);
      if (is_ours == false) {
        found.add_stray(route.senders.front().index,
                        fmt::format("topic {}, partition {} at offset {}", topic.name,
                                    message.partition, message.offset));
      }
      return is_ours ? Result<>() : fail(is_ours.error());
    };
    const auto patience = [&] {
      return route.reader->has_company() ? wait_for_others_transaction : wait_for_own_transaction;
    };
    const Result<bool> is_whole = scan_topic(*client_, topic, {take, patience}, call);
    if (is_whole == false) {
      route.note(found, &Register::remark,
                 fmt::format("a transaction is open in topic '{}', and what follows its start "
                             "could not be read",
                             topic.name));
    }
    return is_whole ? describe_losses(route, found, call) : fail(is_whole.error());
  }

  Result<> describe_losses(const Route& route, Register& found, Call& call) {
    const TopicState& topic = route.topic.state;
    const Table& table = *route.senders.front().table;
    const auto starts =
        end_offsets(*client_, partitions_of(topic), RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED, call,
                    RD_KAFKA_OFFSET_SPEC_EARLIEST);
    if (!starts) {
      return fail(starts.error());
    }
    if (const auto same = recognize_topic(*client_, table, topic, defined_, job_, call); !same) {
      route.note(found, &Register::remark, same.error().cause);
    }
    if (std::ranges::any_of(*starts, [](const auto& start) { return start.second > 0; })) {
      const std::string what = fmt::format("the start of topic '{}' has expired", topic.name);
      route.note(found, &Register::may_lack, what + ", and they may have been in it");
      route.note(found, &Register::remark, what);
    }
    if (route.topic.compacted()) {
      const std::string what = fmt::format("topic '{}' is compacted", topic.name);
      if (formats::holds_lines(table) || route.senders.size() > 1 || route.reader->has_company()) {
        route.note(found, &Register::may_lack, what + ", and other records have their keys");
      }
      route.note(found, &Register::remark, what + ", so a repeat may no longer show");
    }
    return {};
  }

  std::shared_ptr<const Cluster> cluster_;
  Target target_;
  JobContext job_;
  Progress defined_;
  std::unique_ptr<Client> client_;
  SchemaRegistry registry_{cluster_->connection, SchemaRegistry::Mode::dry_run};
  std::map<std::string, Route> routes_;  ///< By topic.
  Call* call_ = nullptr;                 ///< Of the scan.
};

}  // namespace

std::unique_ptr<Audit> make_audit(std::shared_ptr<const Cluster> cluster, Target target,
                                  JobContext job) {
  return std::make_unique<KafkaAudit>(std::move(cluster), std::move(target), std::move(job));
}

}  // namespace sinkd::kafka
