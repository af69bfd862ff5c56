#include "connectors/formats/coding.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>

#include "connectors/formats/binary.hpp"
#include "connectors/formats/lists.hpp"
#include "connectors/formats/times.hpp"

namespace sinkd::formats {
namespace {

Schema named(Kind kind, std::string_view name) {
  return {.kind = kind, .name = "io.debezium." + std::string(name), .version = 1};
}

Misfit malformed_unless(bool fine) {
  return fine ? Misfit::none : Misfit::malformed;
}

bool is_finite(std::string_view decimal) {
  return decimal != "NaN" && !decimal.ends_with("Infinity");
}

/// Room for a value's bytes that is reused from row to row, unless one value was huge.
class Scratch {
 public:
  std::string& operator*() { return text_; }
  void release() {
    if (text_.capacity() > 1024) {
      std::string().swap(text_);
    }
  }

 private:
  std::string text_;
};

template <typename Real>
Misfit parse_real(std::string_view text, Real& value) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc::result_out_of_range) {
    return Misfit::too_large;
  }
  return malformed_unless(error == std::errc() && end == text.end());
}

/// Makes the coding of each type. What it returns refers to the syntax, and to nothing else.
class Codings {
 public:
  Codings(const Column& column, const Options& options, const Syntax& syntax)
      : column_(column), options_(options), syntax_(&syntax) {}

  [[nodiscard]] Coding scalar() const {
    const bool coarse = column_.precision.value_or(6) <= 3;
    switch (column_.type) {
      case Type::boolean:
        return boolean();
      case Type::int16:
        return column_.native_type == "year" ? integer(named(Kind::int32, "time.Year"))
                                             : integer({.kind = Kind::int16});
      case Type::int32:
        return integer({.kind = Kind::int32});
      case Type::int64:
        return integer({.kind = Kind::int64});
      case Type::float32:
        return real<float>(Kind::float32);
      case Type::float64:
        return real<double>(Kind::float64);
      case Type::decimal:
        return decimal();
      case Type::date:
        return count(named(Kind::int32, "time.Date"), days_since_1970);
      case Type::time:
        return coarse ? count(named(Kind::int32, "time.Time"), milliseconds_since_midnight)
                      : count(named(Kind::int64, "time.MicroTime"), microseconds_since_midnight);
      case Type::local_timestamp:
        return coarse ? count(named(Kind::int64, "time.Timestamp"), milliseconds_since_1970)
                      : count(named(Kind::int64, "time.MicroTimestamp"), microseconds_since_1970);
      case Type::interval:
        return count(
            named(Kind::int64, column_.native_type.starts_with("time") ? "time.MicroTime"
                                                                       : "time.MicroDuration"),
            microseconds_of_interval);
      case Type::zoned_time:
        return iso("time.ZonedTime", iso_time);
      case Type::timestamp:
        return iso("time.ZonedTimestamp",
                   [digits = column_.precision.value_or(6)](std::string_view text, TimeText& room) {
                     return iso_timestamp(text, digits, room);
                   });
      case Type::bytes:
        return binary({.kind = Kind::bytes}, bytes_of_hex);
      case Type::bits:
        return column_.precision == 1 ? boolean() : bits();
      case Type::json:
        return text(named(Kind::string, "data.Json"));
      case Type::xml:
        return text(named(Kind::string, "data.Xml"));
      case Type::uuid:
        return text(named(Kind::string, "data.Uuid"));
      case Type::label_path:
        return text(named(Kind::string, "data.Ltree"));
      case Type::search_vector:
        return text(named(Kind::string, "data.Tsvector"));
      case Type::enumeration:
        return enumeration();
      case Type::map:
        return map();
      case Type::point:
        return point();
      case Type::vector:
        return vector();
      case Type::text:
        break;
    }
    return text({});
  }

  [[nodiscard]] Coding array() const {
    Coding item = scalar();
    // Debezium's schema allows no null among an enumeration's labels.
    item.schema.optional = column_.type != Type::enumeration || !options_.schemas;
    return {{.kind = Kind::array, .parts = {item.schema}},
            [syntax = syntax_, item, flat = options_.typed(), room = Scratch()](
                Buffer& out, std::string_view text) mutable {
              const Misfit misfit = write_array(out, {text, *room}, item, flat, syntax->marks);
              room.release();
              return misfit;
            }};
  }

 private:
  static Misfit write_array(Buffer& out, ArrayScanner scanner, const Coding& items, bool flat,
                            const Syntax::Marks& marks) {
    using enum ArrayScanner::Token;
    if (scanner.next() != open) {
      return Misfit::malformed;
    }
    out.append(marks.open_array);
    Misfit misfit = Misfit::none;
    auto token = open;
    for (int depth = 1; depth > 0 && misfit == Misfit::none;) {
      const bool first = std::exchange(token, scanner.next()) == open;
      if (token == close) {
        out.append(marks.close_array);
        --depth;
        continue;
      }
      out.append(first ? marks.first_item : marks.later_item);
      if (token == open) {
        out.append(marks.open_array);
        ++depth;
        misfit = flat ? Misfit::nested : misfit;
      } else if (token == null) {
        out.append(marks.null);
        misfit = items.schema.optional ? misfit : Misfit::null;
      } else if (token == item) {
        out.append(marks.present);
        misfit = items.write(out, scanner.item());
      } else {
        misfit = Misfit::malformed;
      }
    }
    return misfit;
  }

  [[nodiscard]] Coding text(Schema schema) const {
    return {std::move(schema), [syntax = syntax_](Buffer& out, std::string_view text) {
              syntax->text(out, text);
              return Misfit::none;
            }};
  }

  [[nodiscard]] Coding boolean() const {
    return {{.kind = Kind::boolean}, [syntax = syntax_](Buffer& out, std::string_view text) {
              syntax->boolean(out, text == "t" || text == "1");
              return Misfit::none;
            }};
  }

  [[nodiscard]] Coding integer(Schema schema) const {
    return {std::move(schema), [syntax = syntax_](Buffer& out, std::string_view text) {
              syntax->digits(out, text);
              return Misfit::none;
            }};
  }

  template <typename Real>
  [[nodiscard]] Coding real(Kind kind) const {
    return {{.kind = kind}, [syntax = syntax_](Buffer& out, std::string_view text) {
              Real value = 0;
              const Misfit misfit = parse_real(text, value);
              syntax->real(out, value);
              return misfit;
            }};
  }

  [[nodiscard]] Coding count(Schema schema,
                             std::optional<std::int64_t> (*parse)(std::string_view)) const {
    return {std::move(schema), [syntax = syntax_, parse](Buffer& out, std::string_view text) {
              const auto value = parse(text);
              syntax->integer(out, value.value_or(0));
              return malformed_unless(value.has_value());
            }};
  }

  [[nodiscard]] Coding iso(std::string_view name, auto convert) const {
    return {named(Kind::string, name),
            [syntax = syntax_, convert](Buffer& out, std::string_view text) {
              TimeText room;
              const std::optional<std::string_view> value = convert(text, room);
              syntax->text(out, value.value_or(""));
              return malformed_unless(value.has_value());
            }};
  }

  [[nodiscard]] Coding binary(Schema schema, auto convert) const {
    return {std::move(schema), [syntax = syntax_, convert, room = Scratch()](
                                   Buffer& out, std::string_view text) mutable {
              const bool fine = convert(text, *room);
              syntax->bytes(out, *room);
              room.release();
              return malformed_unless(fine);
            }};
  }

  [[nodiscard]] Coding bits() const {
    Schema schema = named(Kind::bytes, "data.Bits");
    const int length = column_.precision.value_or(std::numeric_limits<std::int32_t>::max());
    schema.parameters = {{"length", std::to_string(length)}};
    // Debezium's connector for MySQL, whose type names have their sizes, keeps the last zeros.
    const std::size_t least = column_.native_type.starts_with("bit(") ? (length + 7) / 8 : 0;
    return binary(schema, [least](std::string_view text, std::string& out) {
      const bool fine = bytes_of_bits(text, out);
      out.resize(std::max(out.size(), least));
      return fine;
    });
  }

  [[nodiscard]] Coding enumeration() const {
    Schema schema = named(Kind::string, "data.Enum");
    std::string allowed;
    for (const std::string& label : column_.labels) {
      allowed += (&label == column_.labels.data() ? "" : ",") + label;
    }
    schema.parameters = {{"allowed", allowed}};
    return text(schema);
  }

  [[nodiscard]] Coding decimal() const {
    if (options_.decimals == Decimals::floating) {
      return real<double>(Kind::float64);
    }
    if (options_.decimals == Decimals::string) {
      return {{}, [syntax = syntax_](Buffer& out, std::string_view text) {
                if (!is_finite(text)) {
                  const auto* infinity = text[0] == '-' ? "NEGATIVE_INFINITY" : "POSITIVE_INFINITY";
                  text = text == "NaN" ? "NAN" : infinity;
                }
                syntax->text(out, text);
                return Misfit::none;
              }};
    }
    Coding exact = column_.scale ? fixed_decimal() : variable_decimal();
    return {exact.schema, [write = exact.write](Buffer& out, std::string_view text) {
              return is_finite(text) ? write(out, text) : Misfit::not_finite;
            }};
  }

  [[nodiscard]] Coding fixed_decimal() const {
    const int scale = std::max(*column_.scale, 0);
    Schema schema{.kind = Kind::bytes,
                  .name = decimal_name,
                  .version = 1,
                  .parameters = {{"scale", std::to_string(scale)}}};
    if (column_.precision && column_.native_type != "money") {
      schema.parameters.emplace_back(precision_parameter,
                                     std::to_string(*column_.precision + scale - *column_.scale));
    }
    return binary(schema, [scale](std::string_view text, std::string& out) {
      return unscaled_bytes(text, scale, out);
    });
  }

  [[nodiscard]] Coding variable_decimal() const {
    Schema schema = named(Kind::structure, "data.VariableScaleDecimal");
    schema.doc = "Variable scaled decimal";
    schema.parts = {{.kind = Kind::int32, .field = "scale"},
                    {.kind = Kind::bytes, .field = "value"}};
    return {schema, [syntax = syntax_, labels = labels_of(schema, *syntax_), room = Scratch()](
                        Buffer& out, std::string_view text) mutable {
              const int scale = least_scale(text);
              const bool fine = unscaled_bytes(text, scale, *room);
              out.append(labels[0]);
              syntax->integer(out, scale);
              out.append(labels[1]);
              syntax->bytes(out, *room);
              out.append(syntax->marks.close_struct);
              room.release();
              return malformed_unless(fine);
            }};
  }

  [[nodiscard]] Coding map() const {
    return {named(Kind::string, "data.Json"),
            [syntax = syntax_](Buffer& out, std::string_view text) {
              Buffer object;
              const bool fine = write_map_as_json(object, text);
              syntax->text(out, object.text());
              return malformed_unless(fine);
            }};
  }

  [[nodiscard]] Coding point() const {
    Schema schema = named(Kind::structure, "data.geometry.Point");
    schema.doc = "Geometry (POINT)";
    schema.parts = {{.kind = Kind::float64, .field = "x"},
                    {.kind = Kind::float64, .field = "y"},
                    {.kind = Kind::bytes, .optional = true, .field = "wkb"},
                    {.kind = Kind::int32, .optional = true, .field = "srid"}};
    return {schema, [syntax = syntax_, labels = labels_of(schema, *syntax_), wkb = std::string()](
                        Buffer& out, std::string_view text) mutable {
              const std::size_t comma = text.find(',');
              double x = 0;
              double y = 0;
              if (!text.starts_with('(') || !text.ends_with(')') || comma > text.size() ||
                  parse_real(text.substr(1, comma - 1), x) != Misfit::none ||
                  parse_real(text.substr(comma + 1, text.size() - comma - 2), y) != Misfit::none) {
                return Misfit::malformed;
              }
              point_bytes(x, y, wkb);
              out.append(labels[0]);
              syntax->real(out, x);
              out.append(labels[1]);
              syntax->real(out, y);
              out.append(labels[2]);
              out.append(syntax->marks.present);
              syntax->bytes(out, wkb);
              out.append(labels[3]);
              out.append(syntax->marks.null);
              out.append(syntax->marks.close_struct);
              return Misfit::none;
            }};
  }

  [[nodiscard]] Coding vector() const {
    Schema schema = named(Kind::array, "data.DoubleVector");
    schema.parts = {{.kind = Kind::float64}};
    return {schema, [&marks = syntax_->marks, item = real<double>(Kind::float64)](
                        Buffer& out, std::string_view text) {
              Misfit misfit = malformed_unless(text.starts_with('[') && text.ends_with(']'));
              out.append(marks.open_array);
              for (std::size_t start = 1; start + 1 < text.size() && misfit == Misfit::none;) {
                const std::size_t end = text.find_first_of(",]", start);
                out.append(start == 1 ? marks.first_item : marks.later_item);
                misfit = item.write(out, text.substr(start, end - start));
                start = end + 1;
              }
              out.append(marks.close_array);
              return misfit;
            }};
  }

  const Column& column_;
  const Options& options_;
  const Syntax* syntax_;
};

}  // namespace

std::vector<std::string> labels_of(const Schema& structure, const Syntax& syntax) {
  std::vector<std::string> labels;
  for (const Schema& part : structure.parts) {
    const bool first = labels.empty();
    labels.push_back(std::string(first ? syntax.marks.open_struct : "") +
                     syntax.label(part.field, first));
  }
  return labels;
}

Coding coding_of(const Column& column, const Options& options, const Syntax& syntax) {
  const Codings codings(column, options, syntax);
  return column.array ? codings.array() : codings.scalar();
}

}  // namespace sinkd::formats
