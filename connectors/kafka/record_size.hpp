#pragma once

#include <cstddef>
#include <string>

#include "connectors/formats/records.hpp"
#include "connectors/kafka/topics.hpp"
#include "core/model/destination.hpp"

namespace sinkd::kafka {

/// Finds the records that can never be sent, before one of them fails a whole batch.
class SizeLimit {
 public:
  /// Each record has these headers.
  SizeLimit(const Connection& connection, const Headers& headers, const Topic& topic);

  [[nodiscard]] bool admits(const formats::Record& record) const {
    constexpr std::size_t most_framing = 150;
    const std::size_t content = record.key.size + record.value.size + record.header.size;
    return content + headers_ + most_framing <= limit_ || size_of(record) <= limit_;
  }
  [[nodiscard]] Refusal refusal(const formats::Record& record) const;

 private:
  /// What a broker holds against the limit: a batch of this one record, not compressed.
  [[nodiscard]] std::size_t size_of(const formats::Record& record) const;

  std::size_t limit_;
  std::size_t headers_;  ///< With their framing.
  std::string whose_;
  std::string hint_;
};

}  // namespace sinkd::kafka
