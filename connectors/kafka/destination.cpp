#include "connectors/kafka/destination.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <utility>

#include "connectors/kafka/check.hpp"
#include "connectors/kafka/errors.hpp"
#include "connectors/kafka/identity.hpp"
#include "connectors/kafka/leftovers.hpp"
#include "connectors/kafka/row_writer.hpp"
#include "connectors/kafka/schema_registry.hpp"
#include "connectors/kafka/survey.hpp"

namespace sinkd::kafka {
namespace {

/// All of a topic's settings would take more memory than the rest of its table's state.
Topic with_needed_settings(Topic topic) {
  if (topic.config) {
    std::erase_if(*topic.config, [](const auto& entry) {
      return entry.first != "max.message.bytes" && entry.first != "min.insync.replicas" &&
             entry.first != "cleanup.policy";
    });
  }
  return topic;
}

class KafkaDestination final : public Destination {
 public:
  KafkaDestination(std::shared_ptr<Cluster> cluster, Target target, JobContext job)
      : cluster_(std::move(cluster)), target_(std::move(target)), job_(std::move(job)) {}

  Findings check(const Tables& tables, const Progress& defined, Call& call) override {
    const auto connected = connect();
    return connected ? check_target(client(), target_, tables, defined, job_, call)
                     : Findings{Finding::problem(connected.error())};
  }

  Result<Progress> peek(Call& call) override {
    const auto connected = connect();
    return connected ? peek_progress(*cluster_, client(), job_, call) : fail(connected.error());
  }

  Result<Progress> open(Call& call) override {
    Result<> ready = connect();
    ready = ready ? open_progress_topic(call) : ready;
    auto progress = ready ? take_over(producer_->shape(), call) : fail(ready.error());
    committed_ = progress.value_or(Progress());
    return progress;
  }

  Result<Delta> define(const Tables& tables, const Progress& defined, Call& call) override {
    if (producer_->in_transaction()) {
      throw std::logic_error("a table was defined while rows were staged, which would abort them");
    }
    const auto same = require_same_cluster(cluster_state_, defined, job_);
    const auto assignment =
        same ? assign_topics(names_, tables, defined, job_) : fail(same.error());
    // The encoders come first, so that a table that is refused leaves no topic behind.
    auto encoders = assignment ? make_encoders(*assignment, call) : fail(assignment.error());
    const auto opened = encoders ? open_topics(*assignment, defined, call) : fail(encoders.error());
    if (!opened) {
      return fail(opened.error());
    }
    Delta delta;
    for (const auto& [topic, sharers] : *assignment) {
      Outlet& outlet = outlets_.at(topic);
      for (const TableRef& table : sharers) {
        const TopicState& state = outlet.topic.state;
        if (auto known = recognize_topic(client(), *table, state, defined, job_, call); !known) {
          return fail(known.error());
        }
        remember_topic(cluster_state_, *table, state, defined, delta);
        writer_.route(table, std::move(encoders->at(table)), outlet);
      }
    }
    return delta;
  }

  Result<Written> write(const Batch& batch, Call& call) override {
    auto written = writer_.write(*producer_, batch, call);
    if (!written || written->refusals.empty()) {
      return written;
    }
    // A refused record may be skipped for good, so the limit had better still hold.
    for (auto& [name, outlet] : outlets_) {
      if (!std::exchange(outlet.too_small, false)) {
        continue;
      }
      const auto topic = find_topic(client(), name, data_operations, call);
      if (!topic) {
        return fail(topic.error());
      }
      if (topic->size_limit() != outlet.topic.size_limit()) {
        return fail(passing_error(fmt::format("the size limit of topic '{}' has changed", name),
                                  {"The next attempt takes up the new limit"}));
      }
    }
    return written;
  }

  Result<> commit(const Delta& delta, Call& call) override {
    // The data goes first, so that even a torn transaction could repeat records but never skip any.
    Result<> fine = producer_->flush(call);
    // A producer writes on into a topic that was made again under its name.
    fine = fine ? verify(Scope::written, call) : fine;
    fine = fine ? send_progress(*producer_, progress_handle_.get(), job_, delta, call) : fine;
    fine = fine ? producer_->commit(call) : fine;
    apply_delta(committed_, delta);
    for (Outlet& outlet : std::views::values(outlets_)) {
      outlet.written = false;
    }
    return fine;
  }

  Result<> maintain(Call& call) override { return verify(Scope::all, call); }

 private:
  using Encoders = std::map<TableRef, std::unique_ptr<formats::Encoder>>;
  /// Which of the data topics.
  enum class Scope : std::uint8_t { written, all };

  [[nodiscard]] const Connection& connection() const { return cluster_->connection; }
  [[nodiscard]] const Client& client() const { return producer_->client(); }

  Result<> connect() {
    return producer_ ? Result<>() : reconnect({.compression = target_.compression});
  }

  Result<> reconnect(const Producer::Shape& shape) {
    progress_handle_.reset();
    for (Outlet& outlet : std::views::values(outlets_)) {
      outlet.handle.reset();
    }
    auto producer = Producer::make(connection(), job_, shape,
                                   [this](Call& call) { return inspect(Scope::written, call); });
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

  /// Fences with a producer of this shape, and reads the progress.
  Result<Progress> take_over(Producer::Shape shape, Call& call) {
    shape.fit(progress_.size_limit());
    Result<> ready;
    if (shape != producer_->shape()) {
      ready = reconnect(shape);
      ready = ready ? maintain(call) : ready;
    }
    auto handle = ready ? client().topic(progress_.state.name) : fail(ready.error());
    if (!handle) {
      return fail(handle.error());
    }
    progress_handle_ = std::move(*handle);
    return take_over_progress(*cluster_, *producer_, job_, call);
  }

  /// A producer's size limits cannot be changed, so a topic with unusual ones takes another. That
  /// fences afresh, and might shut out a rival that had got in between.
  Result<> fit_producer(Call& call) {
    Producer::Shape shape = producer_->shape();
    for (const Outlet& outlet : std::views::values(outlets_)) {
      shape.fit(outlet.topic.size_limit());
    }
    const auto progress = shape == producer_->shape() ? committed_ : take_over(shape, call);
    if (!progress) {
      return fail(progress.error());
    }
    return *progress == committed_
               ? Result<>()
               : fail(passing_error("fenced by another writer, which has moved the progress"));
  }

  Result<Encoders> make_encoders(const Assignment& assignment, Call& call) {
    SchemaRegistry registry(connection(), SchemaRegistry::Mode::registering);
    Encoders encoders;
    for (const auto& [topic, tables] : assignment) {
      for (const TableRef& table : tables) {
        auto encoder = formats::make_encoder(target_.encoding, *table,
                                             registry.registrar(topic, *table, call));
        if (!encoder) {
          return fail(encoder.error());
        }
        encoders[table] = std::move(*encoder);
      }
    }
    return encoders;
  }

  /// Makes an outlet for each topic that has none yet.
  Result<> open_topics(Assignment assignment, const Progress& defined, Call& call) {
    std::erase_if(assignment, [&](const auto& entry) { return outlets_.contains(entry.first); });
    for (const Assignment& group : in_groups(std::move(assignment))) {
      const auto topics = ensure_topics(group, defined, call);
      if (!topics) {
        return fail(topics.error());
      }
      std::vector<Partition> partitions;
      for (const Topic& topic : *topics) {
        const std::string& name = topic.state.name;
        outlets_.try_emplace(name, with_needed_settings(topic), group.at(name).front(),
                             SizeLimit(connection(), target_.headers, topic));
        for (std::int32_t partition = 0; partition < topic.state.partitions; ++partition) {
          partitions.emplace_back(name, partition);
        }
      }
      Result<> fine = fit_producer(call);
      fine = fine ? abort_leftovers(*producer_, partitions, job_.progress_key, call) : fine;
      if (!fine) {
        return fine;
      }
    }
    return {};
  }

  Result<std::vector<Topic>> ensure_topics(const Assignment& group, const Progress& defined,
                                           Call& call) {
    auto survey = survey_topics(client(), group, target_.topic, defined, job_, call);
    const auto created = survey ? create_topics(client(), survey->to_create, Creation::real, call)
                                : fail(survey.error());
    if (!created) {
      return fail(created.error());
    }
    const auto present = [](const Topic& topic) {
      return topic.state.presence == Presence::present;
    };
    return std::ranges::all_of(survey->topics, present)
               ? std::move(survey->topics)
               : await_topics(client(), topics_of(group), data_operations, call);
  }

  Result<> verify(Scope scope, Call& call) {
    const auto inspected = inspect(scope, call);
    return inspected ? Result<>() : fail(inspected.error());
  }

  /// Fails unless the topics are the same as before, and ours to use.
  Result<std::optional<Link::Trouble>> inspect(Scope scope, Call& call) {
    std::vector<std::string> names{progress_.state.name};
    for (const auto& [name, outlet] : outlets_) {
      if (scope == Scope::all || outlet.written) {
        names.push_back(name);
      }
    }
    const auto states = describe_topics(client(), names, call);
    if (!states) {
      return fail(states.error());
    }
    std::optional<Link::Trouble> shortage;
    for (const TopicState& state : *states) {
      const bool is_progress = state.name == progress_.state.name;
      const Topic& known = is_progress ? progress_ : outlets_.at(state.name).topic;
      const Table* table = is_progress ? nullptr : outlets_.at(state.name).table.get();
      Result<> fine =
          require_access(connection(), state, is_progress ? progress_operations : data_operations);
      fine = fine ? require_same_topic(client(), state, known.state.id, table, job_, call) : fine;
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
  TopicNames names_{connection(), target_};
  ClusterState cluster_state_;
  Topic progress_;
  Progress committed_;  ///< What the progress topic holds, unless another writer has got in.
  std::unique_ptr<Producer> producer_;
  // After the producer, for they must go before it.
  TopicHandle progress_handle_;
  std::map<std::string, Outlet> outlets_;
  RowWriter writer_{target_.headers};
};

}  // namespace

std::unique_ptr<Destination> make_destination(std::shared_ptr<Cluster> cluster, Target target,
                                              JobContext job) {
  return std::make_unique<KafkaDestination>(std::move(cluster), std::move(target), std::move(job));
}

}  // namespace sinkd::kafka
