#include "connectors/kafka/destination.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "connectors/kafka/check.hpp"
#include "connectors/kafka/errors.hpp"
#include "connectors/kafka/identity.hpp"
#include "connectors/kafka/leftovers.hpp"
#include "connectors/kafka/properties.hpp"
#include "connectors/kafka/row_writer.hpp"

namespace sinkd::kafka {
namespace {

class KafkaDestination final : public Destination {
 public:
  KafkaDestination(std::shared_ptr<Cluster> cluster, Target target, JobContext job)
      : cluster_(std::move(cluster)), target_(std::move(target)), job_(std::move(job)) {}

  Findings check(const Tables& /*tables*/, const Progress& defined, Call& call) override {
    const auto connected = connect();
    return connected ? check_cluster(client(), target_, defined, job_, call)
                     : Findings{Finding::problem(connected.error())};
  }

  Result<Progress> peek(Call& call) override {
    const auto connected = connect();
    return connected ? peek_progress(*cluster_, client(), job_, call) : fail(connected.error());
  }

  Result<Progress> open(Call& call) override {
    Result<> ready = connect();
    ready = ready ? open_progress_topic(call) : ready;
    ready = ready ? fit_producer(call) : ready;
    if (!ready) {
      return fail(ready.error());
    }
    auto handle = client().topic(progress_.state.name);
    if (!handle) {
      return fail(handle.error());
    }
    progress_handle_ = std::move(*handle);
    return take_over_progress(*cluster_, *producer_, job_, call);
  }

  Result<Delta> define(const Table& /*table*/, const Progress& defined, Call& call) override {
    auto topic = open_data_topic(defined, call);
    if (!topic) {
      return fail(topic.error());
    }
    if (shape_for(topic->size_limit()) != producer_->shape()) {
      return fail(size_limit_changed());
    }
    auto handle = client().topic(topic->state.name);
    if (!handle) {
      return fail(handle.error());
    }
    data_ = std::move(*topic);
    if (const auto cleared = abort_leftovers(*producer_, data_->state.name, data_->state.partitions,
                                             job_.progress_key, call);
        !cleared) {
      return fail(cleared.error());
    }
    writer_.emplace(*producer_, std::move(*handle), target_, *data_);
    return remember_topic(cluster_state_, data_->state, defined);
  }

  Result<Written> write(const Batch& batch, Call& call) override {
    auto written = batch.rows.empty() ? Written{} : writer_.value().write(batch, call);
    if (!written || written->refusals.empty()) {
      return written;
    }
    // A refused record may be skipped for good, so the limit had better still hold.
    const auto topic = find_topic(client(), target_.topic.name, data_operations, call);
    if (!topic) {
      return fail(topic.error());
    }
    return topic->size_limit() == data_->size_limit() ? written : fail(size_limit_changed());
  }

  Result<> commit(const Delta& delta, Call& call) override {
    // The data goes first, so that even a torn transaction could repeat records but never skip any.
    Result<> fine = producer_->flush(call);
    // A producer writes on into a topic that was made again under its name.
    fine = fine ? maintain(call) : fine;
    fine = fine ? send_progress(*producer_, progress_handle_.get(), job_, delta, call) : fine;
    return fine ? producer_->commit(call) : fine;
  }

  Result<> maintain(Call& call) override {
    const auto inspected = inspect(call);
    return inspected ? Result<>() : fail(inspected.error());
  }

 private:
  [[nodiscard]] const Connection& connection() const { return cluster_->connection; }
  [[nodiscard]] const Client& client() const { return producer_->client(); }

  [[nodiscard]] Producer::Shape shape_for(std::size_t data_limit) const {
    return {.record_limit = data_limit,
            .batch_limit = std::min(data_limit, progress_.size_limit()),
            .compression = target_.compression};
  }

  [[nodiscard]] Error size_limit_changed() const {
    return passing_error(
        fmt::format("the size limit of topic '{}' has changed", target_.topic.name),
        {"The next attempt takes up the new limit"});
  }

  Result<> connect() { return producer_ ? Result<>() : reconnect(shape_for(usual_size_limit)); }

  Result<> reconnect(const Producer::Shape& shape) {
    auto producer =
        Producer::make(connection(), job_, shape, [this](Call& call) { return inspect(call); });
    if (!producer) {
      return fail(producer.error());
    }
    producer_ = std::move(*producer);
    return {};
  }

  Result<> open_progress_topic(Call& call) {
    auto cluster = describe_cluster(client(), call);
    if (!cluster) {
      return fail(cluster.error());
    }
    cluster_state_ = std::move(*cluster);
    auto topic = ensure_progress_topic(*cluster_, client(), cluster_state_, call);
    const auto findings = topic ? review_progress_topic(connection(), *topic) : fail(topic.error());
    if (!findings) {
      return fail(findings.error());
    }
    for (const Finding& finding : *findings) {
      job_.log(LogLevel::warning, finding.text);
    }
    progress_ = std::move(*topic);
    return {};
  }

  /// A producer's size limits cannot be changed, nor can it be replaced once it has fenced.
  Result<> fit_producer(Call& call) {
    const auto topic = find_topic(client(), target_.topic.name, data_operations, call);
    if (!topic) {
      return fail(topic.error());
    }
    std::size_t limit = topic->size_limit();
    if (topic->state.presence == Presence::missing) {
      // Unless it is given its own, it will have the broker's default, as the progress topic does.
      const auto own = number_in(target_.topic.config, "max.message.bytes");
      limit = own && *own >= 0 ? static_cast<std::size_t>(*own) : progress_.size_limit();
    }
    if (shape_for(limit) == producer_->shape()) {
      return {};
    }
    const auto connected = reconnect(shape_for(limit));
    return connected ? maintain(call) : connected;
  }

  Result<Topic> open_data_topic(const Progress& defined, Call& call) {
    auto topic = find_topic(client(), target_.topic.name, data_operations, call);
    if (!topic) {
      return topic;
    }
    const auto known = recognize_topic(client(), cluster_state_, topic->state, defined, job_, call);
    if (!known) {
      return fail(known.error());
    }
    if (topic->state.presence == Presence::present) {
      return topic;
    }
    return *known ? await_topic(client(), target_.topic.name, data_operations, call)
                  : make_topic(client(), target_.topic, data_operations, call);
  }

  /// Fails unless the topics are the same as before, and ours to use.
  Result<std::optional<Link::Trouble>> inspect(Call& call) {
    std::vector<std::string> names{progress_.state.name};
    if (data_) {
      names.push_back(data_->state.name);
    }
    const auto states = describe_topics(client(), names, call);
    if (!states) {
      return fail(states.error());
    }
    std::optional<Link::Trouble> shortage;
    for (const TopicState& state : *states) {
      const bool is_progress = state.name == progress_.state.name;
      const Topic& known = is_progress ? progress_ : *data_;
      Result<> fine =
          require_access(connection(), state, is_progress ? progress_operations : data_operations);
      fine = fine ? require_same_topic(client(), state, known.state.id, job_, call) : fine;
      if (!fine) {
        return fail(fine.error());
      }
      shortage = shortage ? shortage : replica_shortage(state, known.config);
    }
    return shortage;
  }

  std::shared_ptr<Cluster> cluster_;
  Target target_;
  JobContext job_;
  ClusterState cluster_state_;
  Topic progress_;
  std::optional<Topic> data_;
  std::unique_ptr<Producer> producer_;
  // After the producer, for they must go before it.
  TopicHandle progress_handle_;
  std::optional<RowWriter> writer_;
};

}  // namespace

std::unique_ptr<Destination> make_destination(std::shared_ptr<Cluster> cluster, Target target,
                                              JobContext job) {
  return std::make_unique<KafkaDestination>(std::move(cluster), std::move(target), std::move(job));
}

}  // namespace sinkd::kafka
