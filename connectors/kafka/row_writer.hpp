#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "connectors/formats/encoder.hpp"
#include "connectors/kafka/outlet.hpp"
#include "connectors/kafka/producer.hpp"

namespace sinkd::kafka {

/// Turns rows into the records of their tables' topics. It holds no buffer between batches.
class RowWriter {
 public:
  explicit RowWriter(const Headers& headers);

  /// Replaces any earlier shape of the table. The outlet must outlive the writer.
  void route(const TableRef& table, std::unique_ptr<formats::Encoder> encoder, Outlet& outlet);

  Result<Written> write(Producer& producer, const Batch& batch, Call& call);

 private:
  struct Route {
    TableRef table;
    std::unique_ptr<formats::Encoder> encoder;
    Outlet* outlet = nullptr;
  };
  class Sender;

  Route& route_of(const TableRef& table);

  HeadersHandle headers_;  ///< Null if there are none.
  std::size_t header_bytes_ = 0;
  std::map<std::string, Route> routes_;  ///< By the table's full name.
};

}  // namespace sinkd::kafka
