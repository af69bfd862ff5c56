#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "connectors/formats/encoder.hpp"
#include "connectors/kafka/producer.hpp"
#include "connectors/kafka/record_size.hpp"

namespace sinkd::kafka {

/// Turns rows into the records of one topic. It holds no buffer between batches.
class RowWriter {
 public:
  /// The producer must outlive it.
  RowWriter(Producer& producer, TopicHandle handle, const Target& target, const Topic& topic);

  Result<Written> write(const Batch& batch, Call& call);

 private:
  /// What one call to `write` reuses from chunk to chunk.
  struct Scratch {
    formats::Records records;
    std::vector<rd_kafka_message_t> messages;
  };

  Result<formats::Encoder*> encoder_for(const TableRef& table);
  /// Sends the encoded records, which are those of the rows from `first` on.
  Result<> send(const Batch& batch, std::size_t first, Scratch& scratch, Written& written,
                Call& call);

  Producer& producer_;
  TopicHandle handle_;
  std::int32_t partitions_;
  formats::Format format_;
  SizeLimit limit_;
  HeadersHandle headers_;  ///< Null if there are none.
  std::size_t header_bytes_ = 0;
  TableRef table_;  ///< The one that `encoder_` is for.
  std::unique_ptr<formats::Encoder> encoder_;
};

}  // namespace sinkd::kafka
