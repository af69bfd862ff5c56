#include "connectors/kafka/row_writer.hpp"

#include <algorithm>

namespace sinkd::kafka {
namespace {

/// A chunk stays in the processor's cache from its encoding until librdkafka has copied it.
constexpr std::size_t chunk_bytes = 32 << 10;
constexpr std::size_t chunk_rows = 256;

/// The first rows, as far as they share their table and their origin, and so their key.
std::span<const Row> first_run(std::span<const Row> rows) {
  rows = rows.first(std::min(rows.size(), chunk_rows));
  const Row& first = rows.front();
  return {rows.begin(), std::ranges::find_if(rows, [&](const Row& row) {
            return row.table != first.table || row.origin != first.origin;
          })};
}

}  // namespace

RowWriter::RowWriter(Producer& producer, TopicHandle handle, const Target& target,
                     const Topic& topic)
    : producer_(producer),
      handle_(std::move(handle)),
      partitions_(topic.state.partitions),
      format_(target.format),
      limit_(producer.client().connection(), target, topic.size_limit()),
      headers_(target.headers.empty() ? nullptr : rd_kafka_headers_new(target.headers.size())) {
  for (const auto& [name, value] : target.headers) {
    rd_kafka_header_add(headers_.get(), name.data(), std::ssize(name), value.data(),
                        std::ssize(value));
    header_bytes_ += name.size() + value.size();
  }
}

Result<Written> RowWriter::write(const Batch& batch, Call& call) {
  Written written;
  Scratch scratch;
  for (std::size_t first = 0; first < batch.rows.size(); first += scratch.records.size()) {
    const auto rows = first_run(std::span(batch.rows).subspan(first));
    const auto encoder = encoder_for(batch.tables[rows.front().table]);
    if (!encoder) {
      return fail(encoder.error());
    }
    scratch.records.clear();
    (*encoder)->encode(batch, rows, chunk_bytes, scratch.records);
    if (auto sent = send(batch, first, scratch, written, call); !sent) {
      return fail(sent.error());
    }
  }
  return written;
}

Result<formats::Encoder*> RowWriter::encoder_for(const TableRef& table) {
  if (table != table_) {
    auto encoder = formats::make_encoder(format_, *table);
    if (!encoder) {
      return fail(encoder.error());
    }
    encoder_ = std::move(*encoder);
    table_ = table;
  }
  return encoder_.get();
}

Result<> RowWriter::send(const Batch& batch, std::size_t first, Scratch& scratch, Written& written,
                         Call& call) {
  const std::string& key = batch.origins[batch.rows[first].origin].key;
  scratch.messages.clear();
  for (std::size_t index = 0; index < scratch.records.size(); ++index) {
    const std::string_view value = scratch.records[index];
    if (limit_.admits(key.size(), value.size())) {
      scratch.messages.push_back(make_message(key, value));
      written.bytes += key.size() + value.size() + header_bytes_;
    } else {
      written.refusals.push_back(limit_.refusal(first + index, key.size(), value.size()));
    }
  }
  if (scratch.messages.empty()) {
    return {};
  }
  written.messages += scratch.messages.size();
  // The partition that Java's producer would choose.
  const std::int32_t partition = rd_kafka_msg_partitioner_murmur2(
      handle_.get(), key.data(), key.size(), partitions_, nullptr, nullptr);
  return producer_.send(handle_.get(), partition, scratch.messages, headers_.get(), call);
}

}  // namespace sinkd::kafka
