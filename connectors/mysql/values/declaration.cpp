#include "connectors/mysql/values/declaration.hpp"

#include <array>
#include <map>

#include "connectors/mysql/values/tokens.hpp"

namespace sinkd::mysql {
namespace {

using Extent = Declaration::Extent;

struct Spelling {
  std::string_view name;
  Kind kind;
  int size = 0;  ///< 0 if it is declared.
  Extent extent = Extent::varying;
};

constexpr std::array<Spelling, 34> spellings{{
    {"tinyint", Kind::integer, 1},
    {"smallint", Kind::integer, 2},
    {"mediumint", Kind::integer, 3},
    {"int", Kind::integer, 4},
    {"bigint", Kind::integer, 8},
    {"year", Kind::year},
    {"decimal", Kind::decimal},
    {"float", Kind::float32},
    {"double", Kind::float64},
    {"bit", Kind::bit},
    {"date", Kind::date},
    {"time", Kind::time},
    {"datetime", Kind::datetime},
    {"timestamp", Kind::timestamp},
    {"char", Kind::text, 0, Extent::fixed},
    {"varchar", Kind::text},
    {"tinytext", Kind::text, 1, Extent::large},
    {"text", Kind::text, 2, Extent::large},
    {"mediumtext", Kind::text, 3, Extent::large},
    {"longtext", Kind::text, 4, Extent::large},
    {"binary", Kind::binary, 0, Extent::fixed},
    {"varbinary", Kind::binary},
    {"tinyblob", Kind::binary, 1, Extent::large},
    {"blob", Kind::binary, 2, Extent::large},
    {"mediumblob", Kind::binary, 3, Extent::large},
    {"longblob", Kind::binary, 4, Extent::large},
    {"enum", Kind::enumeration},
    {"set", Kind::set},
    {"json", Kind::json},
    {"vector", Kind::vector},
    {"uuid", Kind::uuid},
    {"inet4", Kind::inet4},
    {"inet6", Kind::inet6},
    {"geometry", Kind::geometry},  // Last: it stands for all its kinds.
}};

bool has_a_length(const Declaration& it) {
  const bool is_string = it.kind == Kind::text || it.kind == Kind::binary;
  return it.kind == Kind::bit || (is_string && it.extent != Extent::large);
}

bool has_a_fraction(Kind kind) {
  return kind == Kind::time || kind == Kind::datetime || kind == Kind::timestamp;
}

void type_integer(const Declaration& from, Column& to) {
  const int bits = from.size * 8 + (from.is_unsigned ? 1 : 0);
  if (bits > 64) {
    to.type = Type::decimal;
    to.precision = 20;
    to.scale = 0;
  } else if (bits > 32) {
    to.type = Type::int64;
  } else {
    to.type = bits > 16 ? Type::int32 : Type::int16;
  }
}

}  // namespace

Declaration Declaration::parse(std::string name, std::string_view type) {
  Tokens tokens(type);
  const std::string word = tokens.take().text;
  const auto* const spelling =
      std::ranges::find(spellings.begin(), spellings.end() - 1, word, &Spelling::name);
  Declaration it{.name = std::move(name),
                 .kind = spelling->kind,
                 .size = spelling->size,
                 .extent = spelling->extent};
  std::vector<int> numbers;
  while (!tokens.ended()) {
    it.is_unsigned = it.is_unsigned || (it.kind == Kind::integer && tokens.at("unsigned"));
    const Token token = tokens.take();
    if (token.kind == Token::Kind::string) {
      it.labels.push_back(token.text);
    } else if (const auto number = parse_number<int>(token.text)) {
      numbers.push_back(*number);
    }
  }
  numbers.resize(2);
  it.is_flag = word == "tinyint" && numbers[0] == 1 && !it.is_unsigned;
  if (it.kind == Kind::decimal || has_a_length(it)) {
    it.size = numbers[0];
    it.scale = numbers[1];
  } else if (has_a_fraction(it.kind)) {
    it.scale = numbers[0];
  }
  return it;
}

std::string Declaration::type() const {
  const auto* const spelling = std::ranges::find_if(spellings, [&](const Spelling& it) {
    return it.kind == kind && it.extent == extent && (it.size == 0 || it.size == size);
  });
  std::string text(spelling == spellings.end() ? "longblob" : spelling->name);
  if (kind == Kind::decimal) {
    text += fmt::format("({},{})", size, scale);
  } else if (has_a_length(*this) || is_flag) {
    text += fmt::format("({})", size);
  } else if (scale > 0) {
    text += fmt::format("({})", scale);
  }
  return is_unsigned && kind == Kind::integer ? text + " unsigned" : text;
}

Column Declaration::column(const Conventions& conventions) const {
  static const std::map<Kind, Type> types{{Kind::year, Type::int16},
                                          {Kind::decimal, Type::decimal},
                                          {Kind::float32, Type::float32},
                                          {Kind::float64, Type::float64},
                                          {Kind::bit, Type::bits},
                                          {Kind::date, Type::date},
                                          {Kind::time, Type::interval},
                                          {Kind::datetime, Type::local_timestamp},
                                          {Kind::timestamp, Type::timestamp},
                                          {Kind::binary, Type::bytes},
                                          {Kind::geometry, Type::bytes},
                                          {Kind::enumeration, Type::enumeration},
                                          {Kind::json, Type::json},
                                          {Kind::vector, Type::float32},
                                          {Kind::uuid, Type::uuid}};
  Column column{.name = name,
                .type = types.contains(kind) ? types.at(kind) : Type::text,
                .nullable = nullable || (has_a_date() && conventions.zero_dates_are_null),
                .array = kind == Kind::vector,
                .labels = labels,
                .native_type = type()};
  if ((is_flag && conventions.tinyint_as_boolean) || (kind == Kind::bit && size == 1)) {
    column.type = Type::boolean;
  } else if (kind == Kind::integer) {
    type_integer(*this, column);
  } else if (kind == Kind::decimal) {
    column.precision = size;
    column.scale = scale;
  } else if (kind == Kind::bit || has_a_fraction(kind)) {
    column.precision = kind == Kind::bit ? size : scale;
  }
  return column;
}

void Declaration::refine(const Declaration& fuller) {
  static const std::map<Kind, std::string_view> stored_as{{Kind::json, "longtext"},
                                                          {Kind::uuid, "binary(16)"},
                                                          {Kind::inet4, "binary(4)"},
                                                          {Kind::inet6, "binary(16)"}};
  const auto storage = stored_as.find(fuller.kind);
  const bool is_vector = fuller.kind == Kind::vector && kind == Kind::binary;
  if (is_vector || (storage != stored_as.end() && storage->second == type())) {
    kind = fuller.kind;
    size = 0;
    extent = Extent::varying;
  }
  is_flag = fuller.is_flag && kind == Kind::integer && size == 1 && !is_unsigned;
}

}  // namespace sinkd::mysql
