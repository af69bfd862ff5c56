#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/formats/options.hpp"
#include "connectors/formats/schema.hpp"
#include "connectors/formats/syntax.hpp"
#include "core/model/table.hpp"

namespace sinkd::formats {

/// Why a value cannot be written.
enum class Misfit : std::uint8_t {
  none,
  malformed,
  not_finite,  ///< A precise decimal.
  too_large,   ///< A decimal for a double.
  nested,      ///< An array, where a schema allows one dimension.
  null,        ///< Where a schema allows none.
  absent,
  unrepresentable,  ///< Such as an infinite date in Parquet.
};

/// How one column's values are written, as Debezium's types. For use on one thread.
struct Coding {
  Schema schema;
  /// Takes the text form of a value. After a misfit, what it has written is of no use.
  std::function<Misfit(Buffer& out, std::string_view text)> write;
};

Coding coding_of(const Column& column, const Options& options, const Syntax& syntax);

/// What goes before each field of a struct. The first opens it too.
std::vector<std::string> labels_of(const Schema& structure, const Syntax& syntax);

}  // namespace sinkd::formats
