#include "connectors/mysql/destination/literals.hpp"

#include "connectors/mysql/client/quoting.hpp"
#include "connectors/mysql/values/conversion.hpp"

namespace sinkd::mysql {
namespace {

/// But for the zeros at their end.
std::size_t digits_after_the_point(std::string_view text) {
  const std::size_t point = text.find('.');
  if (point == std::string_view::npos) {
    return 0;
  }
  text.remove_prefix(point + 1);
  return text.substr(0, text.find_first_not_of("0123456789")).find_last_not_of('0') + 1;
}

/// For a column of another type, it must be a value that the server takes as it is.
bool append_text(std::string& out, std::string_view text, const Column& from,
                 const Declaration& to) {
  append_literal(out, text);
  switch (to.kind) {
    case Kind::text:
      return to.extent != Declaration::Extent::fixed || !text.ends_with(' ') ||
             from.native_type == "bpchar";
    case Kind::enumeration:
      return among(to.labels, text) || has_lost_labels(to);
    case Kind::integer:
      return text.find_first_of(".eE") == std::string_view::npos;
    case Kind::year:
    case Kind::bit:
    case Kind::float64:
      return false;
    default:
      return (!to.has_a_date() && to.kind != Kind::time) ||
             digits_after_the_point(text) <= static_cast<std::size_t>(to.scale);
  }
}

/// What is not a number goes in quotes, for the server to refuse.
bool append_number(std::string& out, std::string_view text, const Column& from,
                   const Declaration& to) {
  const bool is_real = from.type == Type::float32 || from.type == Type::float64;
  if (to.kind > Kind::bit || text.find_first_not_of("-+.e0123456789") != std::string_view::npos) {
    return append_text(out, text, from, to);
  }
  if (float single = 0; from.type == Type::float32 && to.kind == Kind::float32) {
    // The server reads it as a double, and must find the same one in the column.
    std::from_chars(text.begin(), text.end(), single);
    fmt::format_to(std::back_inserter(out), "{:.17e}", double{single});
    return true;
  }
  constexpr std::size_t digits_of_a_double = 15;
  const bool is_rounded = to.kind == Kind::float64 && !is_real && text.size() > digits_of_a_double;
  if (is_rounded || (to.kind == Kind::year && text != "0" && text.size() != 4)) {
    return false;
  }
  out += text;
  out += is_real && !text.contains('e') ? "e0" : "";
  return to.kind > Kind::year || (digits_after_the_point(text) == 0 && !text.contains("e-"));
}

bool append_moment(std::string& out, std::string_view text, const Column& from,
                   const Declaration& to) {
  const bool drops_zone = to.has_a_date() && text.ends_with("+00");
  return append_text(out, text.substr(0, text.size() - (drops_zone ? 3 : 0)), from, to);
}

void append_floats(std::string& out, std::string_view list) {
  out += "x'";
  for (std::size_t start = 1; start + 1 < list.size();
       start = list.find_first_of(",}]", start) + 1) {
    float item = 0;
    std::from_chars(list.begin() + start, list.end(), item);
    append_hex(out, {reinterpret_cast<const char*>(&item), sizeof item});
  }
  out += '\'';
}

}  // namespace

bool append_value(std::string& out, std::string_view text, const Column& from,
                  const Declaration& to) {
  if (to.kind == Kind::vector &&
      (from.type == Type::vector || (from.array && from.type == Type::float32))) {
    append_floats(out, text);
    return !text.contains("NULL");
  }
  switch (from.array ? Type::text : from.type) {
    case Type::boolean:
      out += text == "t" ? '1' : '0';
      return true;
    case Type::int16:
    case Type::int32:
    case Type::int64:
    case Type::float32:
    case Type::float64:
    case Type::decimal:
      return append_number(out, text, from, to);
    case Type::time:
    case Type::local_timestamp:
    case Type::timestamp:
      return append_moment(out, text, from, to);
    case Type::interval:
      if (to.kind == Kind::time) {
        const std::optional<std::string> time = time_of_interval(text);
        return time && append_text(out, *time, from, to);
      }
      break;
    case Type::bytes:
      ((out += "x'") += text.substr(2)) += '\'';
      return true;
    case Type::bits:
      append_literal(out += to.kind == Kind::bit ? "b" : "", text);
      return true;
    default:
      break;
  }
  return append_text(out, text, from, to);
}

}  // namespace sinkd::mysql
