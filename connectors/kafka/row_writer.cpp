#include "connectors/kafka/row_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace sinkd::kafka {
namespace {

using formats::Record;

/// A chunk stays in the processor's cache from its encoding until librdkafka has copied it.
constexpr std::size_t chunk_bytes = 32 << 10;
constexpr std::size_t chunk_rows = 256;

void add_header(rd_kafka_headers_t* headers, std::string_view name, std::string_view value) {
  rd_kafka_header_add(headers, name.data(), std::ssize(name), value.data(), std::ssize(value));
}

std::optional<Refusal> refusal_of(const Record& record, Outlet& outlet) {
  if (!outlet.limit.admits(record)) {
    outlet.too_small = true;
    return outlet.limit.refusal(record);
  }
  if (!record.key && outlet.topic.compacted()) {
    return Refusal{
        .row = record.row,
        .reason = fmt::format("its record has no key, which the compacted topic '{}' needs",
                              outlet.topic.state.name),
        .hints = {"A TRUNCATE has none: set `on_truncate: ignore`",
                  "For a table with no primary key, name its unique columns in `key`"}};
  }
  return std::nullopt;
}

/// Takes out all the records of each row with one that the topic would never take.
void sift(formats::Records& records, Outlet& outlet) {
  std::vector<std::size_t> refused;
  for (const Record& record : records.list) {
    auto refusal = refusal_of(record, outlet);
    if (refusal && (refused.empty() || refused.back() != record.row)) {
      refused.push_back(record.row);
      records.refusals.push_back(std::move(*refusal));
    }
  }
  if (!refused.empty()) {
    std::erase_if(records.list, [&](const Record& record) {
      return std::ranges::binary_search(refused, record.row);
    });
    std::ranges::sort(records.refusals, {}, &Refusal::row);
  }
}

}  // namespace

/// Sends the records of one batch, chunk by chunk.
class RowWriter::Sender {
 public:
  Sender(const RowWriter& writer, Producer& producer, Call& call)
      : writer_(writer), producer_(producer), call_(call) {}

  Result<> send(formats::Records& records, Outlet& outlet) {
    sift(records, outlet);
    std::ranges::move(records.refusals, std::back_inserter(written.refusals));
    if (records.list.empty()) {
      return {};
    }
    if (!outlet.handle) {
      auto handle = producer_.client().topic(outlet.topic.state.name);
      if (!handle) {
        return fail(handle.error());
      }
      outlet.handle = std::move(*handle);
    }
    outlet.written = true;
    fill_messages(records, outlet);
    Result<> fine;
    for (std::size_t first = 0, end = 0; fine && first < messages_.size(); first = end) {
      // A record with a header of its own goes alone.
      const auto rest = std::span(records.list).subspan(first);
      const auto special = std::ranges::find_if(rest, [](const Record& at) { return !!at.header; });
      end = first + std::max<std::size_t>(special - rest.begin(), 1);
      const HeadersHandle own = own_headers(records, rest.front());
      fine = producer_.send(outlet.handle.get(), std::span(messages_).subspan(first, end - first),
                            own ? own.get() : writer_.headers_.get(), call_);
    }
    return fine;
  }

  Written written;

 private:
  void fill_messages(const formats::Records& records, const Outlet& outlet) {
    const std::int32_t partitions = outlet.topic.state.partitions;
    formats::Range hashed;
    std::int32_t partition = 0;
    messages_.clear();
    for (const Record& record : records.list) {
      const std::string_view key = records.bytes[record.key];
      // The partition that Java's producer would choose. Records with no key keep their order.
      if (partitions > 1 && std::exchange(hashed, record.key) != record.key) {
        partition = record.key
                        ? rd_kafka_msg_partitioner_murmur2(outlet.handle.get(), key.data(),
                                                           key.size(), partitions, nullptr, nullptr)
                        : 0;
      }
      messages_.push_back(make_message(partition, key, records.bytes[record.value]));
      written.bytes += key.size() + record.value.size + record.header_name.size() +
                       record.header.size + writer_.header_bytes_;
    }
    written.messages += messages_.size();
  }

  /// Null unless the record adds to the constant ones.
  [[nodiscard]] HeadersHandle own_headers(const formats::Records& records,
                                          const Record& record) const {
    if (!record.header) {
      return nullptr;
    }
    const HeadersHandle& constant = writer_.headers_;
    HeadersHandle headers{constant ? rd_kafka_headers_copy(constant.get())
                                   : rd_kafka_headers_new(1)};
    add_header(headers.get(), record.header_name, records.bytes[record.header]);
    return headers;
  }

  const RowWriter& writer_;
  Producer& producer_;
  Call& call_;
  std::vector<rd_kafka_message_t> messages_;
};

RowWriter::RowWriter(const Headers& headers)
    : headers_(headers.empty() ? nullptr : rd_kafka_headers_new(headers.size())) {
  for (const auto& [name, value] : headers) {
    add_header(headers_.get(), name, value);
    header_bytes_ += name.size() + value.size();
  }
}

void RowWriter::route(const TableRef& table, std::unique_ptr<formats::Encoder> encoder,
                      Outlet& outlet) {
  routes_[table->full_name()] = {.table = table, .encoder = std::move(encoder), .outlet = &outlet};
}

Result<Written> RowWriter::write(Producer& producer, const Batch& batch, Call& call) {
  Sender sender(*this, producer, call);
  formats::Records records;
  std::vector<Route*> routes(batch.tables.size());
  for (std::span<const Row> rows = batch.rows; !rows.empty();) {
    Route*& route = routes[rows.front().table];
    route = route != nullptr ? route : &route_of(batch.tables[rows.front().table]);
    records.clear();
    rows = rows.subspan(
        route->encoder->encode(batch, formats::first_run(rows, chunk_rows), chunk_bytes, records));
    if (auto sent = sender.send(records, *route->outlet); !sent) {
      return fail(sent.error());
    }
  }
  return std::move(sender.written);
}

RowWriter::Route& RowWriter::route_of(const TableRef& table) {
  const auto found = routes_.find(table->full_name());
  if (found == routes_.end() || (found->second.table != table && *found->second.table != *table)) {
    throw std::logic_error("rows came in a shape that was not defined: " + table->full_name());
  }
  found->second.table = table;
  return found->second;
}

}  // namespace sinkd::kafka
