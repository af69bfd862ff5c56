#include "connectors/kafka/record_size.hpp"

#include <fmt/core.h>

#include <bit>
#include <utility>

#include "connectors/kafka/properties.hpp"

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

SizeLimit::SizeLimit(const Connection& connection, const Headers& headers, const Topic& topic)
    : limit_(topic.size_limit()),
      headers_(varint_size(headers.size())),
      whose_(fmt::format("max.message.bytes of topic '{}'", topic.state.name)),
      hint_("Raise the limit: " +
            alter_command(connection, topic.state.name, "max.message.bytes=BYTES")) {
  for (const auto& [name, value] : headers) {
    headers_ += with_length(name.size()) + with_length(value.size());
  }
  const auto client_limit = number_in(connection.properties, "message.max.bytes");
  if (client_limit && std::cmp_less(*client_limit, limit_)) {
    limit_ = static_cast<std::size_t>(*client_limit);
    whose_ = "message.max.bytes of the connection";
    hint_ = "Raise or remove `message.max.bytes` in the connection's `properties`";
  }
}

Refusal SizeLimit::refusal(const formats::Record& record) const {
  return {.row = record.row,
          .reason = fmt::format("the record is too large: {} bytes (a value of {} bytes, with its "
                                "key and framing), over the limit of {} bytes ({})",
                                size_of(record), record.value.size, limit_, whose_),
          .hints = {hint_}};
}

std::size_t SizeLimit::size_of(const formats::Record& record) const {
  constexpr std::size_t batch_header = 61;
  constexpr std::size_t attributes_timestamp_and_offset = 3;
  const std::size_t own_header =
      record.header ? with_length(record.header_name.size()) + with_length(record.header.size) : 0;
  return batch_header + with_length(attributes_timestamp_and_offset + with_length(record.key.size) +
                                    with_length(record.value.size) + headers_ + own_header);
}

}  // namespace sinkd::kafka
