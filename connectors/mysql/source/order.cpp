#include "connectors/mysql/source/order.hpp"

#include <utility>

namespace sinkd::mysql {
namespace {

bool is_exact_number(Kind kind) {
  return kind == Kind::integer || kind == Kind::year || kind == Kind::decimal;
}

/// An ENUM, for one, sorts by its number and compares by its label.
bool compares_as_it_sorts(const Declaration& column) {
  using enum Kind;
  constexpr std::array kinds{date, time, datetime, timestamp, text, binary, uuid, inet4, inet6};
  return is_exact_number(column.kind) || std::ranges::count(kinds, column.kind) > 0;
}

std::strong_ordering compare_integers(std::string_view left, std::string_view right) {
  const bool negative = left.starts_with('-');
  if (negative != right.starts_with('-')) {
    return negative ? std::strong_ordering::less : std::strong_ordering::greater;
  }
  for (std::string_view* const number : {&left, &right}) {
    number->remove_prefix(std::min(number->find_first_not_of("-0"), number->size()));
  }
  if (negative) {
    std::swap(left, right);
  }
  return left.size() == right.size() ? left <=> right : left.size() <=> right.size();
}

}  // namespace

/// The server prints a FLOAT with only six digits.
std::string exact_sql(const Declaration& column) {
  const bool is_real = column.kind == Kind::float32 || column.kind == Kind::float64;
  return identifier(column.name) + (is_real ? " * 1e0" : "");
}

Order::Order(const std::vector<Declaration>& columns, const std::vector<std::size_t>& places,
             Basis basis, bool is_mariadb)
    : basis_(basis),
      is_mariadb_(is_mariadb),
      is_hashed_(basis == Basis::values),
      is_whole_numbers_(true) {
  for (const std::size_t place : places) {
    parts_.push_back({.place = place, .column = columns[place]});
    is_hashed_ = is_hashed_ || !compares_as_it_sorts(columns[place]);
    is_whole_numbers_ = is_whole_numbers_ && columns[place].kind == Kind::integer;
  }
  const auto nature = [&](const Part& it) {
    const Declaration& column = it.column;
    const std::string type = is_hashed_ ? column.name + ' ' + column.type()
                                        : std::to_string(std::to_underlying(column.kind));
    return type + ' ' + (column.kind == Kind::text ? column.collation : "");
  };
  digest_ = sql::sha256(joined(parts_, ",", nature)).substr(0, 16);
}

bool Order::uses(std::size_t column) const {
  return std::ranges::count(parts_, column, &Part::place) > 0;
}

bool Order::hashes_as_json(const Declaration& column) const {
  return !is_mariadb_ && (column.kind == Kind::float32 || column.kind == Kind::float64);
}

bool Order::by_bytes(const Declaration& column) const {
  return column.kind == Kind::binary || (column.kind == Kind::text && basis_ == Basis::claim);
}

std::string Order::value_sql(const Declaration& column, std::string_view value) const {
  if (by_bytes(column)) {
    return fmt::format("x'{}'", hex(value));
  }
  if (column.kind == Kind::text) {
    return fmt::format("CONVERT(x'{}' USING {}) COLLATE {}", hex(value), identifier(column.charset),
                       identifier(column.collation));
  }
  if (is_exact_number(column.kind) &&
      value.find_first_not_of("-.0123456789") == std::string_view::npos) {
    return std::string(value);
  }
  return column.has_a_date() ? literal(value)
                             : fmt::format("CAST({} AS {})", literal(value), column.type());
}

/// Spelt out, since MariaDB uses no index for a comparison of rows.
std::string Order::after_sql(const Names& left, const Names& last) const {
  std::string condition;
  for (std::size_t part = parts_.size(); part-- > 0;) {
    const std::string right = value_sql(parts_[part].column, last.at(part));
    condition = condition.empty()
                    ? fmt::format("{} > {}", left[part], right)
                    : fmt::format("{0} > {1} OR {0} = {1} AND ({2})", left[part], right, condition);
  }
  return condition;
}

std::string Order::rest_of_query(const std::string& from, const Cursor& cursor) const {
  const bool resumes = cursor.stage == Cursor::Stage::partial;
  if (is_hashed_) {
    // Adding nothing takes off ZEROFILL's padding.
    const auto hashed = [this](const Part& it) {
      const std::string value =
          exact_sql(it.column) + (is_exact_number(it.column.kind) ? " + 0" : "");
      return fmt::format("IFNULL(SHA2({}, 256), '-')", hashes_as_json(it.column)
                                                           ? fmt::format("CAST({} AS JSON)", value)
                                                           : value);
    };
    const std::string hash = fmt::format("SHA2(CONCAT({}), 256)", joined(parts_, ", ", hashed));
    return fmt::format(
        ", {} AS _sinkd_hash FROM {} WHERE {} ORDER BY _sinkd_hash", hash, from,
        resumes ? fmt::format("{} >= {}", hash, literal(cursor.last.at(0))) : "TRUE");
  }
  Names keys;
  for (const Part& part : parts_) {
    const std::string name = identifier(part.column.name);
    keys.push_back(part.column.kind == Kind::text && by_bytes(part.column)
                       ? fmt::format("CAST({} AS BINARY)", name)
                       : name);
  }
  return fmt::format(" FROM {} WHERE {} ORDER BY {}", from,
                     resumes ? after_sql(keys, cursor.last) : "TRUE", joined(keys));
}

bool Order::read_key(Tuple row, Names& key) const {
  key.resize(is_hashed_ ? 1 : parts_.size());
  for (std::size_t part = 0; part < key.size(); ++part) {
    key[part] = (is_hashed_ ? row.back() : row[parts_[part].place]).value_or("");
  }
  return std::ranges::all_of(parts_, [&](const Part& it) { return row[it.place].has_value(); });
}

std::string Order::hash_of(Tuple row) const {
  return sql::sha256(joined(parts_, "", [&](const Part& it) -> std::string {
    const Field& value = row[it.place];
    if (value && hashes_as_json(it.column) &&
        value->find_first_of(".e") == std::string_view::npos) {
      return sql::sha256(std::string(*value) + ".0");
    }
    return value ? sql::sha256(*value) : "-";
  }));
}

bool Order::is_at_most(Tuple row, const Names& last) const {
  for (std::size_t part = 0; part < parts_.size(); ++part) {
    if (const auto order = compare_integers(row[parts_[part].place].value_or(""), last.at(part));
        std::is_neq(order)) {
      return std::is_lt(order);
    }
  }
  return true;
}

std::string Order::at_most_sql(Tuple row, const Names& last) const {
  Names values;
  for (const Part& part : parts_) {
    values.push_back(fmt::format("({})", value_sql(part.column, row[part.place].value_or(""))));
  }
  return fmt::format("NOT ({})", after_sql(values, last));
}

}  // namespace sinkd::mysql
