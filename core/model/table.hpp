#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace sinkd {

/// Each type has one text form, so that any source suits any destination. The forms are
/// PostgreSQL's. Dates and timestamps may have longer years, end in ` BC`, or be `infinity` or
/// `-infinity`; a fraction of a second has up to six digits.
enum class Type : std::uint8_t {
  text,     ///< Any bytes. A format that needs UTF-8 repairs what is not.
  boolean,  ///< `t` or `f`.
  int16,    ///< Decimal digits, after a minus sign if negative.
  int32,
  int64,
  float32,  ///< `1.5`, `1e+20`, `NaN`, `Infinity` or `-Infinity`.
  float64,
  decimal,          ///< Like a float, with no exponent.
  date,             ///< `2026-09-11`
  time,             ///< `21:25:14.616`, up to `24:00:00`.
  zoned_time,       ///< `21:25:14.616+02`, `21:25:14-05:30`
  local_timestamp,  ///< `2026-09-11 21:25:14.616`
  timestamp,        ///< In UTC: `2026-09-11 21:25:14.616+00`.
  interval,         ///< ISO 8601, with a sign on each part: `P1Y-2M3DT4H5M-6.5S`.
  bytes,            ///< `\x00ff`
  bits,             ///< `0110`
  json,
  xml,
  uuid,
  enumeration,    ///< One of Column::labels.
  map,            ///< `"a"=>"1", "b"=>NULL`
  label_path,     ///< `top.science.astronomy`
  search_vector,  ///< `'cat':3 'fat':2`
  point,          ///< `(1.5,-2)`
  vector,         ///< `[1.5,-2]`
};

enum class Role : std::uint8_t {
  value,
  body,        ///< The record itself, such as a log line: all that `format: text` sends.
  provenance,  ///< Where and when the body was read. Left out when the body is a document.
};

struct Column {
  std::string name;
  Type type = Type::text;
  Role role = Role::value;
  bool nullable = true;  ///< If false, no cell is null; it may still be absent.
  /// A value is a list of the type, perhaps nested, perhaps after its bounds: `{1,NULL}`,
  /// `[0:1]={"a \"b\"",c}`, `{{1,2},{3,4}}`.
  bool array = false;
  /// Where declared: a decimal's digits, a time's digits after the second, or the count of bits.
  std::optional<int> precision;
  std::optional<int> scale;  ///< Of a decimal. It may be negative.
  std::vector<std::string> labels;
  std::string native_type;  ///< The source's own name for it: `money`, `varbit`.

  bool operator==(const Column&) const = default;
};

struct Structure;

/// The shape of a source's rows. It never changes: a new shape is a new Table.
struct Table {
  std::string schema;  ///< Empty for log lines.
  std::string name;
  std::vector<Column> columns;
  std::vector<std::size_t> key;  ///< Indexes into `columns`. Log lines have none.
  std::string system;            ///< Of a database's table: `postgres` or `mysql`.
  std::string database;
  /// Set if an update may leave new values absent: the statement that puts an end to that.
  std::string whole_rows_statement;
  std::shared_ptr<const Structure> structure;  ///< Only from Source::describe.

  [[nodiscard]] std::string full_name() const {
    return schema.empty() ? name : schema + '.' + name;
  }
  bool operator==(const Table&) const = default;
};

using TableRef = std::shared_ptr<const Table>;
using Tables = std::vector<TableRef>;

}  // namespace sinkd
