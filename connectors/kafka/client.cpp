#include "connectors/kafka/client.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "connectors/kafka/errors.hpp"
#include "core/model/text.hpp"

namespace sinkd::kafka {
namespace {

using Clock = std::chrono::steady_clock;

Properties settings_for(const Connection& connection, const Client::Options& options) {
  // `insert` keeps what is there, so the strongest come first.
  Properties settings = options.fixed;
  settings.insert({{"metadata.broker.list", fmt::to_string(fmt::join(connection.brokers, ","))},
                   {"allow.auto.create.topics", "false"}});
  settings.insert(connection.properties.begin(), connection.properties.end());
  settings.insert(options.defaults.begin(), options.defaults.end());
  settings.insert({{"client.id", "sinkd"},
                   {"enable.metrics.push", "false"},
                   {"reconnect.backoff.ms", "50"},
                   {"socket.keepalive.enable", "true"},
                   {"socket.nagle.disable", "true"}});
  if (!settings.contains("reconnect.backoff.max.ms") &&
      !connection.properties.contains("reconnect.backoff.ms")) {
    settings["reconnect.backoff.max.ms"] = "500";  // Several tries within one hiccup.
  }
  return settings;
}

Error unusable_properties(std::string_view why) {
  return lasting_error(
      fmt::format("cannot set up a client: {}", printable(why)),
      {"Check the connection's `properties`, and that sinkd can read each file that they name"});
}

Result<ConfHandle> conf_of(const Properties& settings) {
  ConfHandle conf{rd_kafka_conf_new()};
  std::array<char, 512> why{};
  for (const auto& [name, value] : settings) {
    if (rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), why.data(), why.size()) !=
        RD_KAFKA_CONF_OK) {
      return fail(unusable_properties(why.data()));
    }
  }
  return conf;
}

/// Takes `conf` if it succeeds.
Result<ClientHandle> start(rd_kafka_type_t type, ConfHandle& conf) {
  std::array<char, 512> why{};
  ClientHandle handle{rd_kafka_new(type, conf.get(), why.data(), why.size())};
  if (!handle) {
    return fail(unusable_properties(why.data()));
  }
  std::ignore = conf.release();
  return handle;
}

}  // namespace

/// What librdkafka calls, mostly from its own threads.
struct Client::Callbacks {
  static Client& self(void* opaque) { return *static_cast<Client*>(opaque); }

  static void log(const rd_kafka_t* handle, int /*level*/, const char* facility, const char* text) {
    Client& client = self(rd_kafka_opaque(handle));
    client.log(LogLevel::debug, fmt::format("librdkafka {}: {}", facility, text));
    const std::string_view line = text;
    if (const auto start = line.find("Current transaction failed"); start != std::string::npos) {
      const std::scoped_lock lock(client.mutex_);
      client.transaction_failure_ = line.substr(line.find(": ", start) + 2);
    }
  }

  static void error(rd_kafka_t* /*handle*/, int number, const char* text, void* opaque) {
    const auto code = static_cast<Code>(number);
    // These two only sum up other errors.
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN && code != RD_KAFKA_RESP_ERR__FATAL) {
      self(opaque).link_.on_failure(code, printable(text));
    }
  }

  static void delivery(rd_kafka_t* /*handle*/, const rd_kafka_message_t* message, void* opaque) {
    self(opaque).options_.on_delivery(*message);
  }

  static Code state(rd_kafka_t* /*handle*/, std::int32_t id, const char* /*protocol*/,
                    const char* host, int port, const char* state, void* opaque) {
    if (*host != '\0') {  // librdkafka's internal broker has none, and is always up.
      self(opaque).link_.on_state(fmt::format("{}:{}", host, port), id, state, Clock::now());
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  }

  static Code request(rd_kafka_t* /*handle*/, int /*socket*/, const char* /*broker*/,
                      std::int32_t /*id*/, std::int16_t api, std::int16_t /*version*/,
                      std::int32_t /*correlation*/, std::size_t /*size*/, void* opaque) {
    self(opaque).link_.on_request(Api{api});
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  }

  static Code response(rd_kafka_t* /*handle*/, int /*socket*/, const char* /*broker*/,
                       std::int32_t /*id*/, std::int16_t api, std::int16_t /*version*/,
                       std::int32_t /*correlation*/, std::size_t /*size*/, std::int64_t /*rtt*/,
                       Code code, void* opaque) {
    self(opaque).link_.on_outcome(Api{api}, code, Clock::now());
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  }

  static Code created(rd_kafka_t* handle, const rd_kafka_conf_t* /*conf*/, void* opaque,
                      char* /*why*/, std::size_t /*why_size*/) {
    rd_kafka_interceptor_add_on_broker_state_change(handle, "sinkd", state, opaque);
    rd_kafka_interceptor_add_on_request_sent(handle, "sinkd", request, opaque);
    return rd_kafka_interceptor_add_on_response_received(handle, "sinkd", response, opaque);
  }

  static void install(rd_kafka_conf_t* conf, Client& client) {
    rd_kafka_conf_set_opaque(conf, &client);
    rd_kafka_conf_set_log_cb(conf, log);
    rd_kafka_conf_set_error_cb(conf, error);
    if (client.options_.on_delivery) {
      rd_kafka_conf_set_dr_msg_cb(conf, delivery);
    }
  }
};

Result<std::unique_ptr<Client>> Client::make(const Connection& connection, Options options) {
  std::unique_ptr<Client> client{new Client(connection, std::move(options))};
  auto conf = conf_of(settings_for(connection, client->options_));
  if (!conf) {
    return fail(conf.error());
  }
  Callbacks::install(conf->get(), *client);
  // When rd_kafka_new fails it frees the interceptors of a conf that is still ours, which then
  // cannot be destroyed. Lest each retry leak one, rehearse without them after the first failure.
  static std::atomic<rd_kafka_conf_t*> spoilt = nullptr;
  if (spoilt != nullptr) {
    ConfHandle rehearsal{rd_kafka_conf_dup(conf->get())};
    rd_kafka_conf_set(rehearsal.get(), "metadata.broker.list", "", nullptr, 0);
    if (const auto handle = start(client->options_.type, rehearsal); !handle) {
      return fail(handle.error());
    }
  }
  rd_kafka_conf_interceptor_add_on_new(conf->get(), "sinkd", Callbacks::created, client.get());
  auto handle = start(client->options_.type, *conf);
  if (!handle) {
    spoilt = conf->release();
    return fail(handle.error());
  }
  client->handle_ = std::move(*handle);
  return client;
}

std::string Client::transaction_failure() const {
  const std::scoped_lock lock(mutex_);
  return transaction_failure_;
}

Result<TopicHandle> Client::topic(const std::string& name) const {
  TopicHandle topic{rd_kafka_topic_new(handle(), name.c_str(), nullptr)};
  if (!topic) {
    return fail(passing_error(
        fmt::format("cannot use topic '{}': {}", name, rd_kafka_err2str(rd_kafka_last_error()))));
  }
  return topic;
}

int Wait::step_ms(Duration longest) const {
  return static_cast<int>(std::clamp(call_.remaining(), Duration(1), longest).count());
}

std::optional<Error> Wait::over(const std::optional<Link::Trouble>& suspicion) const {
  rd_kafka_poll(client_.handle(), 0);
  if (client_.link().hopeless(since_, Clock::now())) {
    if (const auto trouble = client_.link().trouble(Clock::now())) {
      Error error =
          passing_error(fmt::format("cannot {}: {}", doing_, trouble->cause), trouble->hints);
      error.recovery = trouble->recovery;
      return error;
    }
  }
  return call_.over() ? std::optional(timed_out(suspicion)) : std::nullopt;
}

Error Wait::timed_out(const std::optional<Link::Trouble>& suspicion) const {
  Error error = passing_error(
      fmt::format("{} waiting to {}", call_.stopped() ? "stopped while" : "timed out", doing_));
  const auto trouble = client_.link().trouble(Clock::now());
  if (const auto& cause = trouble ? trouble : suspicion) {
    error.cause += ": " + cause->cause;
    error.hints = cause->hints;
  }
  return error;
}

}  // namespace sinkd::kafka
