#pragma once

#include <cstddef>
#include <string>

#include "connectors/kafka/settings.hpp"
#include "core/model/destination.hpp"

namespace sinkd::kafka {

/// Finds the records that can never be sent, before one of them fails a whole batch.
class SizeLimit {
 public:
  /// `topic_limit` is the topic's max.message.bytes.
  SizeLimit(const Connection& connection, const Target& target, std::size_t topic_limit);

  [[nodiscard]] bool admits(std::size_t key, std::size_t value) const {
    constexpr std::size_t most_framing = 100;
    return key + value + headers_ + most_framing <= limit_ || size_of(key, value) <= limit_;
  }
  [[nodiscard]] Refusal refusal(std::size_t row, std::size_t key, std::size_t value) const;

  /// What a broker holds against the limit: a batch of this one record, not compressed.
  [[nodiscard]] std::size_t size_of(std::size_t key, std::size_t value) const;

 private:
  std::size_t limit_;
  std::size_t headers_;  ///< With their framing.
  std::string whose_;
  std::string hint_;
};

}  // namespace sinkd::kafka
