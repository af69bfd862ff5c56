#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "connectors/kafka/handles.hpp"
#include "connectors/kafka/link.hpp"
#include "connectors/kafka/settings.hpp"
#include "core/model/call.hpp"
#include "core/model/log.hpp"

namespace sinkd::kafka {

/// One of librdkafka's handles, with its threads and connections. It never moves.
class Client {
 public:
  struct Options {
    rd_kafka_type_t type = RD_KAFKA_PRODUCER;
    Properties defaults;  ///< The connection's `properties` override these,
    Properties fixed;     ///< but not these.
    Log log;
    /// Called for each record's delivery report, on the thread that polls.
    std::function<void(const rd_kafka_message_t&)> on_delivery;
  };

  /// Does not wait for a connection. `connection` must outlive the client.
  static Result<std::unique_ptr<Client>> make(const Connection& connection, Options options);

  [[nodiscard]] rd_kafka_t* handle() const { return handle_.get(); }
  [[nodiscard]] const Connection& connection() const { return connection_; }
  [[nodiscard]] const Link& link() const { return link_; }
  void log(LogLevel level, std::string_view message) const { options_.log(level, message); }
  /// Why the transaction has failed, or empty. librdkafka tells this only to its log, or to a
  /// caller who is ready to commit.
  [[nodiscard]] std::string transaction_failure() const;

  /// Describe the topic first: librdkafka then knows its leaders, and does not pause to find them.
  [[nodiscard]] Result<TopicHandle> topic(const std::string& name) const;

 private:
  struct Callbacks;

  Client(const Connection& connection, Options options)
      : connection_(connection), options_(std::move(options)) {}

  const Connection& connection_;
  Options options_;
  Link link_;
  mutable std::mutex mutex_;
  std::string transaction_failure_;
  ClientHandle handle_;  // Last, for its threads use the rest.
};

/// One wait for the brokers, made in short steps.
class Wait {
 public:
  /// `doing` reads like "create topic 'logs'".
  Wait(const Client& client, Call& call, std::string doing)
      : client_(client), call_(call), doing_(std::move(doing)) {}

  /// How long to block before asking `over` again. Never librdkafka's -1, which is for ever.
  [[nodiscard]] int step_ms(Duration longest = Duration(50)) const;

  /// The error to give up with, if the call has ended or the brokers are surely out of reach.
  /// `suspicion` is the cause to give if nothing is wrong with the connections.
  [[nodiscard]] std::optional<Error> over(const std::optional<Link::Trouble>& suspicion = {}) const;

  /// The error for work that took too long.
  [[nodiscard]] Error timed_out(const std::optional<Link::Trouble>& suspicion) const;

  [[nodiscard]] const std::string& doing() const { return doing_; }

 private:
  const Client& client_;
  Call& call_;
  std::string doing_;
  Instant since_ = std::chrono::steady_clock::now();
};

}  // namespace sinkd::kafka
