#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace sinkd {

/// Each type has one text form, so that any source suits any destination.
enum class Type : std::uint8_t {
  text,       ///< Any bytes. A format that needs UTF-8 repairs what is not.
  boolean,    ///< `true` or `false`.
  int64,      ///< Decimal digits, after a minus sign if negative.
  timestamp,  ///< RFC 3339 in UTC: `2026-09-11T21:25:14.616Z`.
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
  bool nullable = true;
};

/// The shape of a source's rows. It never changes: a new shape is a new Table.
struct Table {
  std::string schema;
  std::string name;
  std::vector<Column> columns;
  std::vector<std::size_t> key;  ///< Indexes into `columns`. Log lines have none.
};

using TableRef = std::shared_ptr<const Table>;
using Tables = std::vector<TableRef>;

}  // namespace sinkd
