#include "connectors/kafka/link.hpp"

#include <algorithm>
#include <ranges>

namespace sinkd::kafka {
namespace {

using namespace std::chrono_literals;

constexpr Duration hiccup = 2s;
/// Time enough to try each address once.
constexpr Duration first_round = 500ms;
/// Whoever waits for a broker that answers asks it something more often than this.
constexpr Duration silence = 1s;

std::string_view hint_for(Code code, std::string_view text) {
  const auto says = [text](std::string_view words) { return text.contains(words); };
  if (says("certificate verify failed")) {
    return "Set `ssl.ca.location` to the CA that signed the broker's certificate, and check that "
           "the certificate is in date and names the host that sinkd connects to";
  }
  if (says("certificate")) {
    return "Check the client certificate: `ssl.certificate.location` and `ssl.key.location`";
  }
  if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION) {
    return "Check `sasl.username`, `sasl.password` and `sasl.mechanism` in the connection's "
           "`properties`";
  }
  if (code == RD_KAFKA_RESP_ERR__RESOLVE) {
    return "Check the host name in `brokers`, and this machine's DNS";
  }
  if (says("Connect to") || says("Failed to connect")) {
    return "Check that the broker is running, and that `brokers` has its host and port";
  }
  if (code == RD_KAFKA_RESP_ERR__SSL || code == RD_KAFKA_RESP_ERR__BAD_MSG || says("SSL") ||
      says("security.protocol") || says("in state APIVERSION_QUERY")) {
    return "Check that a Kafka broker listens there, and that `security.protocol` in the "
           "connection's `properties` matches its listener: plaintext, ssl (TLS), sasl_plaintext "
           "or sasl_ssl";
  }
  return "Check that the broker is running, and the network between here and there";
}

/// A login that is cut short has the same code as one that is refused.
Recovery recovery_from(Code code, std::string_view text) {
  const bool refused = code == RD_KAFKA_RESP_ERR__AUTHENTICATION && !text.contains("Local: ") &&
                       !text.contains("isconnected");
  return refused || text.contains("certificate verify failed") ? Recovery::needs_operator
                                                               : Recovery::retry;
}

/// librdkafka adds timings, which would make the same failure look new at each attempt.
std::string_view without_timings(std::string_view text) {
  return text.substr(0, std::min(text.find(" (after "), text.find(" (average rtt")));
}

/// librdkafka blames a broker older than 2016 for any handshake that fails.
std::string_view without_old_brokers(std::string_view text) {
  return text.substr(0, std::min({text.find(" or broker version is < 0.10"),
                                  text.find(": might be caused by broker version < 0.10"),
                                  text.find(": probably due to broker version < 0.10")}));
}

}  // namespace

void Link::on_state(const std::string& address, std::int32_t id, std::string_view state,
                    Instant now) {
  const std::scoped_lock lock(mutex_);
  Broker& broker = brokers_[address];
  broker.id = id;
  if (state == "DOWN") {
    broker.unreachable = broker.phase != Phase::open;
    broker.phase = Phase::closed;
    down_since_ = down_since_.value_or(now);
  } else if (state == "UP" || state == "UPDATE") {
    broker.unreachable = false;
    broker.phase = Phase::open;
  } else {
    broker.phase = state == "INIT" || state == "TRY_CONNECT" ? Phase::closed : Phase::connecting;
  }
}

void Link::on_failure(Code code, std::string_view text) {
  const std::scoped_lock lock(mutex_);
  const bool timed_out = code == RD_KAFKA_RESP_ERR__TIMED_OUT || text.contains("imed out");
  failure_ = Trouble{.cause = std::string(without_old_brokers(without_timings(text))),
                     .hints = {std::string(hint_for(code, timed_out ? "" : text))},
                     .recovery = timed_out ? Recovery::retry : recovery_from(code, text)};
}

void Link::on_request(Api api) {
  const std::scoped_lock lock(mutex_);
  ++requests_[api];
  if (api == Api::produce) {
    records_in_flight_ = true;
  }
}

void Link::on_outcome(Api api, Code failure, Instant now) {
  if (api == Api::produce) {
    records_in_flight_ = false;
  }
  // A broker that will not let us in answers these too.
  const bool handshake =
      api == Api::api_versions || api == Api::sasl_handshake || api == Api::sasl_authenticate;
  if (handshake || failure != RD_KAFKA_RESP_ERR_NO_ERROR) {
    return;
  }
  const std::scoped_lock lock(mutex_);
  last_answer_ = now;
  down_since_.reset();
}

bool Link::hopeless(Instant waiting_since, Instant now) const {
  const std::scoped_lock lock(mutex_);
  const auto closed = [](const Broker& broker) { return broker.phase == Phase::closed; };
  return failure_ && down_since_ &&
         now - std::max(*down_since_, waiting_since) >= (last_answer_ ? hiccup : first_round) &&
         std::ranges::all_of(std::views::values(brokers_), closed);
}

std::optional<Link::Trouble> Link::trouble(Instant now) const {
  const std::scoped_lock lock(mutex_);
  const auto advertised_in_vain = [](const Broker& broker) {
    return broker.id >= 0 && broker.unreachable;
  };
  const auto open = [](const Broker& broker) { return broker.phase == Phase::open; };
  const auto brokers = std::views::values(brokers_);
  if (failure_ && std::ranges::any_of(brokers, advertised_in_vain) &&
      std::ranges::any_of(brokers, open)) {
    return Trouble{.cause = failure_->cause,
                   .hints = {"The cluster gave this address for one of its brokers: check that "
                             "the broker is running, and its `advertised.listeners`"}};
  }
  if (failure_ && down_since_) {
    return failure_;
  }
  if (!last_answer_ || now - *last_answer_ >= silence) {
    return Trouble{.cause = "the broker does not answer",
                   .hints = {std::string(hint_for(RD_KAFKA_RESP_ERR__TIMED_OUT, ""))}};
  }
  return std::nullopt;
}

std::optional<std::int32_t> Link::connected_broker() const {
  const std::scoped_lock lock(mutex_);
  for (const Broker& broker : std::views::values(brokers_)) {
    if (broker.id >= 0 && broker.phase == Phase::open) {
      return broker.id;
    }
  }
  return std::nullopt;
}

int Link::requests_sent(Api api) const {
  const std::scoped_lock lock(mutex_);
  const auto count = requests_.find(api);
  return count == requests_.end() ? 0 : count->second;
}

}  // namespace sinkd::kafka
