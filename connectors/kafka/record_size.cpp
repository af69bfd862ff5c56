#include "connectors/kafka/record_size.hpp"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "connectors/kafka/properties.hpp"
#include "connectors/kafka/topics.hpp"

namespace sinkd::kafka {
namespace {

/// Kafka writes a count with one more bit for its sign, seven bits to a byte.
std::size_t varint_size(std::size_t count) {
  return (static_cast<std::size_t>(std::bit_width(count)) + 7) / 7;
}

std::size_t with_length(std::size_t bytes) {
  return varint_size(bytes) + bytes;
}

}  // namespace

SizeLimit::SizeLimit(const Connection& connection, const Target& target, std::size_t topic_limit)
    : limit_(topic_limit),
      headers_(varint_size(target.headers.size())),
      whose_(fmt::format("max.message.bytes of topic '{}'", target.topic.name)),
      hint_("Raise the limit: " +
            alter_command(connection, target.topic.name, "max.message.bytes=BYTES")) {
  for (const auto& [name, value] : target.headers) {
    headers_ += with_length(name.size()) + with_length(value.size());
  }
  const auto client_limit = number_in(connection.properties, "message.max.bytes");
  if (client_limit && std::cmp_less(*client_limit, limit_)) {
    limit_ = static_cast<std::size_t>(*client_limit);
    whose_ = "message.max.bytes of the connection";
    hint_ = "Raise or remove `message.max.bytes` in the connection's `properties`";
  }
}

Refusal SizeLimit::refusal(std::size_t row, std::size_t key, std::size_t value) const {
  return {.row = row,
          .reason = fmt::format("the record is too large: {} bytes (a value of {} bytes, with its "
                                "key and framing), over the limit of {} bytes ({})",
                                size_of(key, value), value, limit_, whose_),
          .hints = {hint_}};
}

std::size_t SizeLimit::size_of(std::size_t key, std::size_t value) const {
  constexpr std::size_t batch_header = 61;
  constexpr std::size_t attributes_timestamp_and_offset = 3;
  return batch_header + with_length(attributes_timestamp_and_offset + with_length(key) +
                                    with_length(value) + headers_);
}

}  // namespace sinkd::kafka
