#pragma once

#include <string>
#include <string_view>

#include "connectors/formats/encoder.hpp"
#include "connectors/formats/schema.hpp"
#include "connectors/formats/syntax.hpp"

namespace sinkd::formats {

/// What tells a reader the schema of a key or a value: the schema itself, its id, or nothing.
struct Frame {
  std::string opening;
  std::string_view closing;

  /// Returns where the framed text starts.
  std::size_t open(Buffer& out) const {
    const std::size_t start = out.size();
    out.append(opening);
    return start;
  }
  Range close(Buffer& out, std::size_t start) const {
    out.append(closing);
    return out.since(start);
  }
};

Result<Frame> frame_of(Part part, const Schema& schema, const Options& options,
                       const Registrar& registrar);

const Syntax& syntax_of(Part part, const Options& options);

/// Debezium's name for one of a table's schemas, such as `shop.public.orders.Key`.
std::string schema_name(const Options& options, const Table& table, std::string_view last);

}  // namespace sinkd::formats
