#include "connectors/kafka/forum_topic.hpp"

#include <fmt/core.h>

#include "connectors/kafka/errors.hpp"
#include "connectors/kafka/progress_topic.hpp"
#include "connectors/kafka/properties.hpp"
#include "connectors/kafka/scan.hpp"

namespace sinkd::kafka {
namespace {

/// The standing of a job names each of its tables.
constexpr auto largest_post = "16777216";
constexpr std::size_t notices_a_page = 500;
constexpr Duration wait_for_news{250};
/// Silence alone does not tell a quiet topic from a lost broker, or a deleted topic.
constexpr Duration topic_look_interval = std::chrono::seconds(2);

Result<> create_forum_topic(const Client& client, const Venue& venue, Creation creation,
                            Call& call) {
  const Result<ClusterState> cluster = describe_cluster(client, call);
  if (!cluster) {
    return fail(cluster.error());
  }
  TopicLayout layout = progress_layout(venue.connection, *cluster).named(venue.name);
  layout.config["max.message.bytes"] = largest_post;
  return create_topics(client, {layout}, creation, call);
}

class TopicReader final : public ForumReader {
 public:
  TopicReader(Venue venue, Log log) : venue_(std::move(venue)), log_(std::move(log)) {}

  Result<Page> read(Call& call) override {
    Page page;
    Result<> fine;
    if (!scan_ || std::chrono::steady_clock::now() >= look_due_) {
      fine = look(page, call);
    }
    fine = fine ? fill(page) : fine;
    if (!fine) {
      scan_.reset();
      client_.reset();
      return fail(fine.error());
    }
    return page;
  }

 private:
  /// Begins again if the topic is not the one that it was.
  Result<> look(Page& page, Call& call) {
    if (!client_) {
      auto client = make_scanner(venue_.connection, log_, wait_for_news * 2);
      if (!client) {
        return fail(client.error());
      }
      client_ = std::move(*client);
    }
    const Result<TopicState> topic = ensure_forum_topic(*client_, venue_, call);
    const Result<std::int64_t> end =
        topic ? end_offset(*client_, venue_.name, RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED, call)
              : fail(topic.error());
    if (!end) {
      return fail(end.error());
    }
    if (scan_ && topic->id != id_) {
      return fail(passing_error(fmt::format("topic '{}' has been made again", venue_.name)));
    }
    if (!scan_) {
      Result<TopicHandle> handle = client_->topic(venue_.name);
      if (!handle) {
        return fail(handle.error());
      }
      scan_.emplace(*client_, std::move(*handle));
      page.begins = id_ = topic->id;
      next_ = 0;
    }
    end_ = *end;
    look_due_ = std::chrono::steady_clock::now() + topic_look_interval;
    return {};
  }

  Result<> fill(Page& page) {
    const auto next = [&] {
      const bool waits = page.notices.empty() && (!page.begins || end_ != 0);
      return scan_ ? scan_->next(waits ? wait_for_news.count() : 0) : nullptr;
    };
    for (MessageHandle message; page.notices.size() < notices_a_page && (message = next());) {
      if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        next_ = std::max(next_, message->offset);
        break;
      }
      if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
        return fail(passing_error(fmt::format("cannot read topic '{}': {}", venue_.name,
                                              rd_kafka_message_errstr(message.get()))));
      }
      Notice& notice = page.notices.emplace_back(message->offset);
      notice.post.key.assign(static_cast<const char*>(message->key), message->key_len);
      if (message->payload != nullptr) {
        notice.post.value.emplace(static_cast<const char*>(message->payload), message->len);
      }
      next_ = message->offset + 1;
    }
    std::int64_t first = 0;
    std::int64_t last_seen_end = 0;
    rd_kafka_get_watermark_offsets(client_->handle(), venue_.name.c_str(), 0, &first,
                                   &last_seen_end);
    page.next = next_;
    page.at_end = next_ >= std::max(end_, last_seen_end);
    return {};
  }

  Venue venue_;
  Log log_;
  std::unique_ptr<Client> client_;
  std::optional<Scan> scan_;
  std::string id_;
  std::int64_t next_ = 0;
  std::int64_t end_ = 0;
  Instant look_due_;
};

class TopicWriter final : public ForumWriter {
 public:
  TopicWriter(Venue venue, Log log) : venue_(std::move(venue)), log_(std::move(log)) {}

  Result<std::uint64_t> write(const std::vector<Post>& posts, Call& call) override {
    Result<> fine = client_ ? Result<>() : connect(call);
    fine = fine ? send(posts, call) : fine;
    if (!fine) {
      // Or else what is queued would be written long after it has stopped being true.
      topic_.reset();
      client_.reset();
      return fail(fine.error());
    }
    return end_;
  }

 private:
  Result<> connect(Call& call) {
    const auto on_delivery = [this](const rd_kafka_message_t& message) {
      --unanswered_;
      failure_ = message.err != RD_KAFKA_RESP_ERR_NO_ERROR ? message.err : failure_;
      end_ = message.offset + 1;
    };
    auto client =
        Client::make(venue_.connection, {.defaults = {{"compression.codec", "lz4"}},
                                         .fixed = {{"enable.idempotence", "false"},
                                                   {"max.in.flight.requests.per.connection", "1"},
                                                   {"message.max.bytes", largest_post},
                                                   {"queue.buffering.max.ms", "1"}},
                                         .log = log_,
                                         .on_delivery = on_delivery});
    if (!client) {
      return fail(client.error());
    }
    client_ = std::move(*client);
    const auto described = describe_topics(*client_, {venue_.name}, call);
    Result<TopicHandle> topic = described ? client_->topic(venue_.name) : fail(described.error());
    if (!topic) {
      return fail(topic.error());
    }
    topic_ = std::move(*topic);
    return {};
  }

  Result<> send(const std::vector<Post>& posts, Call& call) {
    unanswered_ = posts.size();
    failure_ = RD_KAFKA_RESP_ERR_NO_ERROR;
    for (Post post : posts) {
      if (rd_kafka_produce(topic_.get(), 0, RD_KAFKA_MSG_F_COPY,
                           post.value ? post.value->data() : nullptr,
                           post.value ? post.value->size() : 0, post.key.data(), post.key.size(),
                           nullptr) != 0) {
        failure_ = rd_kafka_last_error();
      }
    }
    const Wait wait(*client_, call, fmt::format("write to topic '{}'", venue_.name));
    while (unanswered_ > 0 && failure_ == RD_KAFKA_RESP_ERR_NO_ERROR) {
      if (const std::optional<Error> error = wait.over()) {
        return fail(*error);
      }
      rd_kafka_poll(client_->handle(), unanswered_ > 0 ? wait.step_ms() : 0);
    }
    if (failure_ != RD_KAFKA_RESP_ERR_NO_ERROR) {
      return fail(
          passing_error(fmt::format("cannot {}: {}", wait.doing(), rd_kafka_err2str(failure_))));
    }
    return {};
  }

  Venue venue_;
  Log log_;
  std::size_t unanswered_ = 0;
  Code failure_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::uint64_t end_ = 0;
  std::unique_ptr<Client> client_;
  TopicHandle topic_;
};

}  // namespace

Result<TopicState> ensure_forum_topic(const Client& client, const Venue& venue, Call& call) {
  const auto found = describe_topics(client, {venue.name}, call);
  const Result<> allowed =
      found ? require_access(venue.connection, found->front(), progress_operations)
            : fail(found.error());
  if (!allowed) {
    return fail(allowed.error());
  }
  if (found->front().presence == Presence::present) {
    return found->front();
  }
  const Result<> created = create_forum_topic(client, venue, Creation::real, call);
  const auto made = created ? await_topics(client, {venue.name}, progress_operations, call)
                            : fail(created.error());
  return made ? Result<TopicState>(made->front().state) : fail(made.error());
}

Result<Findings> review_forum_topic(const Client& client, const Venue& venue, Call& call) {
  const Result<Topic> topic = find_topic(client, venue.name, progress_operations, call);
  if (!topic) {
    return fail(topic.error());
  }
  if (topic->state.presence != Presence::present) {
    const Result<> creatable = create_forum_topic(client, venue, Creation::dry_run, call);
    return creatable ? Result<Findings>() : fail(creatable.error());
  }
  Findings findings = review_durability(venue.connection, *topic);
  if (topic->config && text_in(*topic->config, "cleanup.policy") != "compact") {
    findings.push_back(
        warning(fmt::format("topic '{}' is not only compacted, so it may forget pauses and runs",
                            venue.name),
                {alter_command(venue.connection, venue.name, "cleanup.policy=compact")}));
  }
  return findings;
}

std::unique_ptr<ForumReader> make_forum_reader(const Venue& venue, const Log& log) {
  return std::make_unique<TopicReader>(venue, log);
}

std::unique_ptr<ForumWriter> make_forum_writer(const Venue& venue, const Log& log) {
  return std::make_unique<TopicWriter>(venue, log);
}

}  // namespace sinkd::kafka
