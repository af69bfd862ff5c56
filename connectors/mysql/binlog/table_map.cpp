#include "connectors/mysql/binlog/table_map.hpp"

#include <map>

#include "connectors/mysql/binlog/bytes.hpp"

namespace sinkd::mysql {
namespace {

using Extent = Declaration::Extent;
using Columns = std::vector<LoggedColumn*>;

/// The server's numbers for the types that need more than a look-up.
enum Logged : std::uint8_t {
  logged_varchar = 15,
  logged_bit = 16,
  logged_decimal = 246,
  logged_enum = 247,
  logged_set = 248,
  logged_string = 254,
};

/// The fields of `binlog_row_metadata`.
enum class Detail : std::uint8_t {
  signedness = 1,
  usual_collation = 2,
  collations = 3,
  names = 4,
  set_labels = 5,
  enum_labels = 6,
  key = 8,
  key_with_prefixes = 9,
  usual_label_collation = 10,
  label_collations = 11,
};

std::pair<std::string_view, std::string_view> take_table_name(Bytes& bytes) {
  bytes.take(TableMap::id_size + 2);
  const std::string_view schema = bytes.take(bytes.byte());
  bytes.take(1);
  const std::string_view name = bytes.take(bytes.byte());
  bytes.take(1);
  return {schema, name};
}

/// CHAR, BINARY, ENUM and SET. Two bits of a long CHAR's size are hidden in its real type.
void read_string_type(Bytes& meta, LoggedColumn& column) {
  Declaration& it = column.declaration;
  const int first = meta.byte();
  const int size = meta.byte() | ((first & 0x30) ^ 0x30) << 4;
  const int type = first | 0x30;
  if (type == logged_enum || type == logged_set) {
    it.kind = type == logged_enum ? Kind::enumeration : Kind::set;
    column.length_bytes = size;
  } else {
    it.extent = Extent::fixed;
    it.size = size;
    column.length_bytes = size > 255 ? 2 : 1;
  }
}

/// False if it is not known.
bool read_type(std::uint8_t type, Bytes& meta, LoggedColumn& column) {
  static const std::map<int, int> integers{{1, 1}, {2, 2}, {9, 3}, {3, 4}, {8, 8}};
  static const std::map<int, Kind> plain{
      {10, Kind::date}, {13, Kind::year}, {4, Kind::float32}, {5, Kind::float64}};
  static const std::map<int, Kind> times{
      {17, Kind::timestamp}, {18, Kind::datetime}, {19, Kind::time}};
  static const std::map<int, Kind> large{
      {242, Kind::vector}, {245, Kind::json}, {252, Kind::text}, {255, Kind::geometry}};
  Declaration& it = column.declaration;
  if (integers.contains(type)) {
    it.kind = Kind::integer;
    it.size = integers.at(type);
  } else if (plain.contains(type)) {
    it.kind = plain.at(type);
    meta.take(it.kind == Kind::float32 || it.kind == Kind::float64 ? 1 : 0);
  } else if (times.contains(type)) {
    it.kind = times.at(type);
    it.scale = meta.byte();
  } else if (large.contains(type)) {
    it.kind = large.at(type);
    column.length_bytes = meta.byte();
    if (it.kind == Kind::text) {
      it.extent = Extent::large;
      it.size = column.length_bytes;
    }
  } else if (type == logged_varchar) {
    it.size = static_cast<int>(meta.little(2));
    column.length_bytes = it.size > 255 ? 2 : 1;
  } else if (type == logged_bit) {
    it.kind = Kind::bit;
    it.size = meta.byte();
    it.size += meta.byte() * 8;
  } else if (type == logged_decimal) {
    it.kind = Kind::decimal;
    it.size = meta.byte();
    it.scale = meta.byte();
  } else if (type == logged_string) {
    read_string_type(meta, column);
  } else {
    return false;
  }
  return column.length_bytes <= 8 && it.scale <= (it.kind == Kind::decimal ? it.size : 6) &&
         (it.kind != Kind::bit || it.size <= 64);
}

/// Reads `binlog_row_metadata`. Each field lists only the columns of some kinds.
class Details {
 public:
  Details(TableMap& map, bool is_mariadb) : map_(map), is_mariadb_(is_mariadb) {}

  void read(Detail detail, Bytes& bytes) {
    using enum Kind;
    switch (detail) {
      case Detail::signedness:
        read_signedness(bytes, of({integer, year, decimal, float32, float64}));
        break;
      case Detail::usual_collation:
      case Detail::collations:
        read_collations(bytes, detail == Detail::usual_collation,
                        of({text, is_mariadb_ ? geometry : vector}));
        break;
      case Detail::usual_label_collation:
      case Detail::label_collations:
        read_collations(bytes, detail == Detail::usual_label_collation, of({enumeration, set}));
        break;
      case Detail::names:
        for (LoggedColumn& column : map_.columns) {
          column.declaration.name = bytes.packed_text();
        }
        break;
      case Detail::set_labels:
      case Detail::enum_labels:
        read_labels(bytes, of({detail == Detail::set_labels ? set : enumeration}));
        break;
      case Detail::key:
      case Detail::key_with_prefixes:
        read_key(bytes, detail == Detail::key_with_prefixes);
        break;
      default:
        break;
    }
  }

 private:
  Columns of(std::initializer_list<Kind> kinds) {
    Columns columns;
    for (LoggedColumn& column : map_.columns) {
      if (std::ranges::count(kinds, column.declaration.kind) > 0) {
        columns.push_back(&column);
      }
    }
    return columns;
  }

  static void read_signedness(Bytes& bytes, const Columns& numbers) {
    const std::string_view bitmap = bytes.take((numbers.size() + 7) / 8);
    for (std::size_t place = 0; place < numbers.size(); ++place) {
      Declaration& it = numbers[place]->declaration;
      it.is_unsigned = it.kind == Kind::integer && has_bit(bitmap, place ^ 7);
    }
  }

  static void read_collations(Bytes& bytes, bool has_a_usual_one, const Columns& columns) {
    const std::uint64_t usual = has_a_usual_one ? bytes.packed() : 0;
    for (LoggedColumn* const column : columns) {
      column->collation_id = has_a_usual_one ? usual : bytes.packed();
    }
    while (!bytes.ended()) {
      if (const std::uint64_t place = bytes.packed(); has_a_usual_one && place < columns.size()) {
        columns[place]->collation_id = bytes.packed();
      } else {
        bytes.spoil();
      }
    }
  }

  static void read_labels(Bytes& bytes, const Columns& columns) {
    for (LoggedColumn* const column : columns) {
      for (std::uint64_t left = bytes.packed(); left > 0 && !bytes.broken(); --left) {
        column->declaration.labels.emplace_back(bytes.packed_text());
      }
    }
  }

  void read_key(Bytes& bytes, bool has_prefixes) {
    while (!bytes.ended()) {
      map_.key.push_back(bytes.packed());
      if (map_.key.back() >= map_.columns.size()) {
        bytes.spoil();
      } else if (has_prefixes) {
        bytes.packed();
      }
    }
  }

  TableMap& map_;
  bool is_mariadb_;
};

}  // namespace

Result<std::pair<std::string_view, std::string_view>> TableMap::name_in(std::string_view body) {
  Bytes bytes(body);
  const auto name = take_table_name(bytes);
  if (bytes.broken()) {
    return fail(damaged("a table map"));
  }
  return name;
}

Result<TableMap> TableMap::parse(std::string_view body, bool is_mariadb) {
  Bytes bytes(body);
  take_table_name(bytes);
  const std::string_view types = bytes.packed_text();
  Bytes meta(bytes.packed_text());
  const std::string_view nullable = bytes.take((types.size() + 7) / 8);
  TableMap map;
  for (const std::uint8_t type : types) {
    LoggedColumn column{.declaration = {.nullable = has_bit(nullable, map.columns.size())}};
    if (!read_type(type, meta, column)) {
      return fail(lasting_error(
          fmt::format("its column number {} has a type that sinkd cannot read from the binlog ({})",
                      map.columns.size() + 1, type),
          {"Take COMPRESSED off the column. For a time in an old format, run ALTER TABLE with "
           "FORCE."}));
    }
    map.columns.push_back(std::move(column));
  }
  bool whole = !bytes.broken() && !meta.broken() && !types.empty();
  while (whole && !bytes.ended()) {
    const Detail detail{bytes.byte()};
    Bytes field(bytes.packed_text());
    Details(map, is_mariadb).read(detail, field);
    whole = !field.broken() && !bytes.broken();
  }
  if (!whole) {
    return fail(damaged("its table map"));
  }
  if (map.columns.front().declaration.name.empty()) {
    return fail(lasting_error("it was logged without the names of its columns",
                              {"Run: SET GLOBAL binlog_row_metadata = FULL;"}));
  }
  return map;
}

}  // namespace sinkd::mysql
