#pragma once

#include <cstdint>

#include "connectors/mysql/errors.hpp"
#include "core/model/table.hpp"

namespace sinkd::mysql {

enum class Kind : std::uint8_t {
  integer,
  year,
  decimal,
  float32,
  float64,
  bit,
  date,
  time,
  datetime,
  timestamp,
  text,
  binary,
  enumeration,
  set,
  json,
  geometry,
  vector,
  uuid,
  inet4,
  inet6,
};

/// How a job wants its values.
struct Conventions {
  bool zero_dates_are_null = false;
  bool tinyint_as_boolean = false;
};

/// A column, as far as the catalog, a query's result and the binlog all can tell.
struct Declaration {
  enum class Extent : std::uint8_t { fixed, varying, large };

  /// `type` is as in the catalog: `int(10) unsigned`, `enum('a','b')`.
  static Declaration parse(std::string name, std::string_view type);

  /// Without display widths and labels. It can be parsed again.
  [[nodiscard]] std::string type() const;
  [[nodiscard]] Column column(const Conventions& conventions) const;
  [[nodiscard]] bool has_a_date() const {
    return kind == Kind::date || kind == Kind::datetime || kind == Kind::timestamp;
  }
  /// Takes on what `fuller` knows and the binlog does not show, if the two agree otherwise.
  void refine(const Declaration& fuller);

  std::string name;
  Kind kind = Kind::text;
  /// An integer's bytes; a decimal's digits; a count of bits or characters; for what is large, the
  /// bytes of its length.
  int size = 0;
  int scale = 0;  ///< Digits after the point, or after the second.
  Extent extent = Extent::varying;
  bool is_unsigned = false;
  bool is_flag = false;  ///< TINYINT(1).
  bool nullable = true;
  std::string charset;
  std::string collation;
  Names labels;
};

/// The catalog shows `?` for a character beyond three bytes of UTF-8.
inline bool has_lost_labels(const Declaration& column) {
  return std::ranges::any_of(column.labels, [](const std::string& it) { return it.contains('?'); });
}

}  // namespace sinkd::mysql
