#include <re2/re2.h>

#include <boost/algorithm/string/replace.hpp>
#include <map>

#include "connectors/mysql/structure/standard.hpp"

namespace sinkd::mysql {
namespace {

/// A row has room for 65,535 bytes beside its large values, and a character may take four.
constexpr int longest_varchar = 1000;
constexpr int characters_in_a_row = 12'000;
constexpr int characters_in_an_index = 720;
constexpr int usual_prefix = 191;

std::string decimal_for(const Column& column) {
  const int scale = std::max(column.scale.value_or(30), 0);
  const int digits =
      std::max(column.precision.value_or(65) + scale - column.scale.value_or(scale), scale);
  return digits <= 65 && scale <= 30 ? fmt::format("decimal({},{})", digits, scale) : "longtext";
}

/// MySQL's own JSON would round long numbers.
std::string type_for(const Column& column, bool for_mariadb) {
  static const std::map<Type, std::string_view> names{{Type::boolean, "tinyint(1)"},
                                                      {Type::int16, "smallint"},
                                                      {Type::int32, "int"},
                                                      {Type::int64, "bigint"},
                                                      {Type::float32, "float"},
                                                      {Type::float64, "double"},
                                                      {Type::date, "date"},
                                                      {Type::time, "time({})"},
                                                      {Type::local_timestamp, "datetime({})"},
                                                      {Type::timestamp, "datetime({})"},
                                                      {Type::bytes, "longblob"},
                                                      {Type::uuid, "char(36)"},
                                                      {Type::enumeration, "varchar(63)"}};
  if (column.array) {
    return "longtext";
  }
  if (column.type == Type::decimal) {
    return decimal_for(column);
  }
  if (column.type == Type::bits && column.native_type == "bit" &&
      column.precision.value_or(65) <= 64) {
    return fmt::format("bit({})", *column.precision);
  }
  if (column.type == Type::json && for_mariadb) {
    return "json";
  }
  return names.contains(column.type)
             ? fmt::format(fmt::runtime(names.at(column.type)), column.precision.value_or(6))
             : "longtext";
}

void set_type(Definition::Field& field, const std::string& type) {
  const bool nullable = field.declaration.nullable;
  field.type = type;
  field.declaration = Declaration::parse(field.name(), type);
  field.declaration.nullable = nullable;
}

/// False if it is more than a constant, the time or a sequence.
bool take_default(const Structure::Field& from, const Column& column, Definition::Field& field) {
  static const RE2 quoted(R"(\(?'((?:[^']|'')*)'::[a-z_." ]+\)?)");
  static const RE2 number(R"(-?[0-9.]+)");
  static const RE2 now(R"(now\(\)|CURRENT_TIMESTAMP|LOCALTIMESTAMP)");
  const std::string& sql = from.expression;
  const Kind kind = field.declaration.kind;
  const bool keeps_its_text = kind <= Kind::float64 || kind == Kind::text || kind == Kind::json ||
                              column.type == Type::date || column.type == Type::time ||
                              column.type == Type::local_timestamp;
  if (std::string text; column.type == Type::boolean && (sql == "true" || sql == "false")) {
    field.constant = sql == "true" ? "1" : "0";
  } else if (RE2::FullMatch(sql, number) && keeps_its_text) {
    field.constant = sql;
  } else if (RE2::FullMatch(sql, quoted, &text) && keeps_its_text && !text.contains("nfinity") &&
             text != "NaN") {
    field.constant = boost::replace_all_copy(text, "''", "'");
  } else if (RE2::FullMatch(sql, now) && kind == Kind::datetime) {
    field.is_now = true;
  } else {
    return sql.empty() || sql.starts_with("NULL::");
  }
  return true;
}

class Translator {
 public:
  Translator(const Table& table, bool for_mariadb)
      : table_(table),
        structure_(table.structure ? *table.structure : Structure()),
        for_mariadb_(for_mariadb) {}

  Definition translate() && {
    it_.comment = structure_.comment;
    it_.left_behind = structure_.left_behind;
    std::ranges::for_each(table_.columns, std::bind_front(&Translator::add_field, this));
    for (const Structure::Field& field : structure_.fields) {
      if (!field.generated.empty()) {
        leave("what generates " + field.name);
      }
    }
    if (!structure_.partitions.empty()) {
      leave("the partitioning");
    }
    for (const Structure::Part& part : structure_.parts) {
      if (part.table.name == table_.name && !add_index(part) && !add_foreign_key(part)) {
        leave(part.name);
      }
    }
    it_.keep_only([](const std::string& /*column*/) { return true; }, table_.full_name());
    return std::move(it_);
  }

 private:
  void leave(const std::string& what) {
    it_.left_behind.push_back(what + " of " + table_.full_name());
  }

  void add_field(const Column& column) {
    static const RE2 bounded(R"(character(?: varying)?\(([0-9]+)\))");
    Definition::Field& field = it_.fields.emplace_back();
    field.declaration = {.name = column.name, .nullable = column.nullable};
    set_type(field, type_for(column, for_mariadb_));
    const Structure::Field* const from = structure_.find(column.name);
    if (from == nullptr) {
      return;
    }
    if (int length = 0; RE2::FullMatch(from->type, bounded, &length) &&
                        length <= std::min(longest_varchar, room_)) {
      set_type(field, fmt::format("varchar({})", length));
      room_ -= length;
    }
    field.number = from->number;
    field.is_generated = !from->generated.empty();
    field.comment = from->comment;
    field.first_value = from->first_value;
    const bool leads_the_key =
        !table_.key.empty() && &table_.columns[table_.key.front()] == &column;
    field.counts = from->sequence && leads_the_key && field.declaration.kind == Kind::integer;
    if (field.counts) {
      it_.counter = std::max<std::int64_t>(from->sequence->last.value_or(0), 0) +
                    (from->sequence->last_is_taken ? 1 : 0);
    } else if (from->sequence || (from->generated.empty() && !take_default(*from, column, field))) {
      leave("the default of " + column.name);
    }
  }

  /// Nothing if any is more than a column's name.
  static std::vector<Definition::Index::Part> columns_in(const std::string& list) {
    static const RE2 term(
        R"re((?:([a-z_][a-z0-9_$]*)|"((?:[^"]|"")+)")( DESC)?(?: NULLS \w+)?(?:, |$))re");
    std::vector<Definition::Index::Part> parts;
    std::array<std::string, 3> found;
    for (re2::StringPiece rest(list); !rest.empty();) {
      if (!RE2::Consume(&rest, term, found.data(), &found[1], &found[2])) {
        return {};
      }
      parts.push_back({.column = found[0] + boost::replace_all_copy(found[1], "\"\"", "\""),
                       .descends = !found[2].empty()});
    }
    return parts;
  }

  bool add_index(const Structure::Part& part) {
    static const RE2 plain(
        R"((?:USING btree|UNIQUE|PRIMARY KEY) \((.*?)\)(?: INCLUDE \([^)]*\))?(?: WITH \([^)]*\))?)");
    using enum Structure::Part::Kind;
    std::string list;
    Definition::Index added{.name = part.kind == primary_key ? "PRIMARY" : part.name,
                            .is_unique = part.kind != index};
    if (RE2::FullMatch(part.definition, plain, &list)) {
      added.parts = columns_in(list);
    }
    if (!added.parts.empty()) {
      it_.indexes.push_back(added);
    }
    return !added.parts.empty();
  }

  bool add_foreign_key(const Structure::Part& part) {
    static const RE2 plain(
        R"(FOREIGN KEY \((.*?)\) REFERENCES .*?\)((?: ON \w+ (?:CASCADE|SET NULL|RESTRICT))*)(?: DEFERRABLE.*)?)");
    std::string list;
    Definition::ForeignKey key{.name = part.name,
                               .referenced = part.referenced,
                               .referenced_columns = part.referenced_columns};
    if (RE2::FullMatch(part.definition, plain, &list, &key.rules)) {
      std::ranges::transform(columns_in(list), std::back_inserter(key.columns),
                             &Definition::Index::Part::column);
    }
    if (!key.columns.empty()) {
      it_.foreign_keys.push_back(key);
    }
    return !key.columns.empty();
  }

  const Table& table_;
  Structure structure_;
  bool for_mariadb_;
  Definition it_;
  int room_ = characters_in_a_row;
};

/// An index holds 3,072 bytes. Where it must be unique, the column itself is cut down to that, so
/// that a longer value is refused and not taken for another.
void fit_parts(Definition& definition, std::vector<Definition::Index::Part>& parts, bool whole) {
  const auto is_string = [&](const Definition::Index::Part& it) {
    const Kind kind = definition.find(it.column)->declaration.kind;
    return kind == Kind::text || kind == Kind::binary || kind == Kind::json;
  };
  const int share = characters_in_an_index /
                    std::max(1, static_cast<int>(std::ranges::count_if(parts, is_string)));
  for (Definition::Index::Part& part : parts) {
    Definition::Field& field =
        definition.fields[definition.find(part.column) - definition.fields.data()];
    const Declaration& it = field.declaration;
    if (!is_string(part) ||
        (it.kind != Kind::json && it.extent != Declaration::Extent::large && it.size <= share)) {
      continue;
    }
    if (whole) {
      set_type(field,
               fmt::format("{}({})", it.kind == Kind::binary ? "varbinary" : "varchar", share));
    } else {
      part.prefix = std::min(share, usual_prefix);
    }
  }
}

}  // namespace

Definition from_standard(const Table& table, bool for_mariadb) {
  Definition definition = Translator(table, for_mariadb).translate();
  for (const Definition::ForeignKey& key : definition.foreign_keys) {
    std::vector<Definition::Index::Part> parts;
    std::ranges::transform(key.columns, std::back_inserter(parts), [](const std::string& it) {
      return Definition::Index::Part{.column = it};
    });
    fit_parts(definition, parts, true);
  }
  for (const bool unique : {true, false}) {
    for (Definition::Index& index : definition.indexes) {
      if (index.is_unique == unique) {
        fit_parts(definition, index.parts, unique);
      }
    }
  }
  return definition;
}

void make_indexable(Definition& definition, Definition::Index& key) {
  fit_parts(definition, key.parts, true);
}

}  // namespace sinkd::mysql
