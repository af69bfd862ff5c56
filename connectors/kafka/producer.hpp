#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "connectors/kafka/client.hpp"
#include "connectors/kafka/queue_budget.hpp"
#include "connectors/kafka/topics.hpp"
#include "core/model/plan.hpp"

namespace sinkd::kafka {

/// One record to send. A null `value` is a tombstone. The texts are copied when it is sent.
rd_kafka_message_t make_message(std::int32_t partition, std::string_view key,
                                std::string_view value);

/// One job's transactional producer. After any error it is fit only to be destroyed: whether the
/// transaction was committed is for the progress topic to say.
class Producer {
 public:
  /// librdkafka fixes these for the life of a handle.
  struct Shape {
    std::size_t record_limit = usual_size_limit;
    std::size_t batch_limit = usual_size_limit;  ///< No batch of several records is larger.
    std::optional<std::string> compression;

    /// Makes it suit a topic with this size limit too.
    void fit(std::size_t limit) {
      record_limit = std::max(record_limit, limit);
      batch_limit = std::min(batch_limit, limit);
    }
    bool operator==(const Shape&) const = default;
  };

  /// Looks at the topics when deliveries fail or stop. An error ends the wait; else it may name a
  /// likely cause.
  using Inspect = std::function<Result<std::optional<Link::Trouble>>(Call&)>;

  /// Changes nothing at the broker before `fence`. The arguments must outlive the producer.
  static Result<std::unique_ptr<Producer>> make(const Connection& connection, const JobContext& job,
                                                const Shape& shape, Inspect inspect = {});
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;
  ~Producer();

  [[nodiscard]] const Client& client() const { return *client_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] bool in_transaction() const { return begun_.has_value(); }

  /// Shuts out the job's earlier writers, and settles any transaction that they left open.
  Result<> fence(Call& call);

  /// Queues the messages in order, within a transaction. Waits while the queue is full.
  Result<> send(rd_kafka_topic_t* topic, std::span<rd_kafka_message_t> messages,
                const rd_kafka_headers_t* headers, Call& call);

  /// Waits until the brokers hold all that was sent.
  Result<> flush(Call& call);

  Result<> commit(Call& call);
  Result<> abort(Call& call);

 private:
  Producer(const JobContext& job, Shape shape, Inspect inspect, Duration timeout);

  Result<> begin();
  Result<> end(rd_kafka_error_t* (*request)(rd_kafka_t*, int), const char* doing, Call& call);
  /// Queues as many of the first messages as librdkafka takes, and says how many.
  std::size_t enqueue(rd_kafka_topic_t* topic, std::span<rd_kafka_message_t> messages,
                      const rd_kafka_headers_t* headers);
  void on_delivery(const rd_kafka_message_t& message);
  Result<> deliver_until(const std::function<bool()>& done, Call& call);
  /// Sends what is queued, full batch or not, and serves delivery reports for one short step.
  void push(const Wait& wait, Instant::duration stuck_for);
  Result<> inspect_topics(Call& call);
  /// The error for a transaction that has failed, from the best evidence that there is.
  Error explain(const Wait& wait, const Verdict& symptom, Call& call);

  const JobContext& job_;
  Shape shape_;
  Inspect inspect_;
  Duration timeout_;
  QueueBudget budget_;
  std::optional<Instant> begun_;  ///< Set while a transaction is open.
  std::string topic_;             ///< The latest that was sent to.
  Code undelivered_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::optional<Link::Trouble> suspicion_;
  std::unique_ptr<Client> client_;  // Last, for its delivery reports use the rest.
};

}  // namespace sinkd::kafka
