#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/kafka/handles.hpp"
#include "core/model/error.hpp"
#include "core/model/time.hpp"

namespace sinkd::kafka {

/// The numbers of the requests that sinkd looks out for, in Kafka's protocol.
enum class Api : std::int16_t {  // NOLINT(performance-enum-size): as wide as on the wire
  produce = 0,
  find_coordinator = 10,
  sasl_handshake = 17,
  api_versions = 18,
  init_producer_id = 22,
  end_txn = 26,
  sasl_authenticate = 36,
};

/// What one client has seen of its connections. librdkafka retries in silence and reports a bare
/// time-out, so this is where the real cause comes from. Any thread may use it.
class Link {
 public:
  struct Trouble {
    std::string cause;
    std::vector<std::string> hints;
    Recovery recovery = Recovery::retry;
  };

  /// `state` is one of librdkafka's names. A bootstrap address has a negative `id`.
  void on_state(const std::string& address, std::int32_t id, std::string_view state, Instant now);
  void on_failure(Code code, std::string_view text);
  void on_request(Api api);
  /// The request has ended, with a reply or with `failure`.
  void on_outcome(Api api, Code failure, Instant now);

  /// Every broker has turned us away for longer than a hiccup lasts, and no attempt is under way.
  [[nodiscard]] bool hopeless(Instant waiting_since, Instant now) const;
  /// Nothing if the brokers answer.
  [[nodiscard]] std::optional<Trouble> trouble(Instant now) const;
  /// The id of one that we are connected to.
  [[nodiscard]] std::optional<std::int32_t> connected_broker() const;
  [[nodiscard]] int requests_sent(Api api) const;
  /// Whether records were sent to a broker since the latest reply to any.
  [[nodiscard]] bool records_in_flight() const { return records_in_flight_; }

 private:
  enum class Phase : std::uint8_t { closed, connecting, open };
  struct Broker {
    std::int32_t id = -1;
    Phase phase = Phase::closed;
    bool unreachable = false;  ///< The latest attempt to connect failed.
  };

  std::atomic<bool> records_in_flight_ = false;
  mutable std::mutex mutex_;
  std::map<std::string, Broker> brokers_;
  std::map<Api, int> requests_;
  std::optional<Instant> last_answer_;
  std::optional<Instant> down_since_;  ///< The first connection to end since that answer.
  std::optional<Trouble> failure_;
};

}  // namespace sinkd::kafka
