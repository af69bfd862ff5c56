#include "connectors/sql/likeness.hpp"

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <map>

#include "connectors/formats/times.hpp"
#include "connectors/formats/unicode.hpp"
#include "connectors/sql/words.hpp"
#include "core/model/text.hpp"

namespace sinkd::sql {
namespace {

using formats::Buffer;

bool is_one_of(const Column& column, std::initializer_list<Type> types) {
  return std::ranges::count(types, column.type) > 0;
}

bool is_list_of_floats(const Column& column) {
  return column.array ? column.type == Type::float32 : column.type == Type::vector;
}

bool is_padded(const Column& column) {
  return column.native_type == "bpchar" || column.native_type.starts_with("char(");
}

std::string_view without_ending(std::string_view text, std::string_view ending) {
  return text.substr(0, text.size() - (text.ends_with(ending) ? ending.size() : 0));
}

std::string_view plain_number(std::string_view text) {
  if (text == "t" || text == "f") {
    return text == "t" ? "1" : "0";
  }
  return without_trailing_zeros(text);
}

template <typename Real>
void write_float(Buffer& out, std::string_view text) {
  Real value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ptr != text.end()) {
    out.append(plain_number(text));
    return;
  }
  constexpr std::size_t longest = 32;
  char* const start = out.room(longest);
  out.advance(std::to_chars(start, start + longest, value == 0 ? 0 : value).ptr);
}

void write_floats(Buffer& out, std::string_view list) {
  for (std::size_t start = 1; start < list.size();) {
    const std::size_t end = std::min(list.find_first_of(",}]", start), list.size());
    write_float<float>(out, list.substr(start, end - start));
    out.append(',');
    start = end + 1;
  }
}

void write_duration(Buffer& out, std::string_view text) {
  const auto count = text.starts_with('P') ? formats::microseconds_of_interval(text)
                                           : formats::microseconds_since_midnight(text);
  out.append(count ? std::to_string(*count) : std::string(text));
}

/// With no spaces, the members in order, and each number as a double unless it is whole.
void write_document(Buffer& out, const boost::json::value& value) {
  if (value.is_object()) {
    std::map<std::string_view, const boost::json::value*> members;
    for (const auto& [name, member] : value.get_object()) {
      members[name] = &member;
    }
    out.append('{');
    for (const auto& [name, member] : members) {
      out.append(boost::json::serialize(boost::json::string_view(name)) + ':');
      write_document(out, *member);
    }
    out.append('}');
  } else if (value.is_array()) {
    out.append('[');
    std::ranges::for_each(value.get_array(), [&](const auto& it) { write_document(out, it); });
    out.append(']');
  } else {
    out.append(value.is_double() ? fmt::format("{:.15g}", value.get_double())
                                 : boost::json::serialize(value));
  }
  out.append(',');
}

void write_json(Buffer& out, std::string_view text) {
  boost::system::error_code error;
  const boost::json::value value = boost::json::parse(text, error, {}, {.max_depth = 128});
  error ? out.append(text) : write_document(out, value);
}

void write_log_text(Buffer& out, std::string_view text) {
  if (formats::is_utf8(text) && !text.contains('\0')) {
    out.append(text);
    return;
  }
  while (!text.empty()) {
    const std::string_view character = formats::take_character(text);
    out.append(character.front() == '\0' ? formats::replacement_character : character);
  }
}

}  // namespace

Likeness likeness_of(const Column& source, const Column& target, bool is_same_system) {
  using enum Type;
  const auto either_is = [&](std::initializer_list<Type> types) {
    return is_one_of(source, types) || is_one_of(target, types);
  };
  if (is_same_system && source.native_type == target.native_type && source.scale == target.scale &&
      source.precision == target.precision && !is_padded(source)) {
    return Likeness::exact;
  }
  if (is_list_of_floats(target) || source.array || target.array) {
    return is_list_of_floats(target) ? Likeness::floats : Likeness::exact;
  }
  if (either_is({float32, float64})) {
    return target.type == float32 ? Likeness::float32 : Likeness::float64;
  }
  if (either_is({boolean, decimal})) {
    return Likeness::number;
  }
  if (source.type != target.type && is_one_of(target, {date, local_timestamp, timestamp})) {
    return Likeness::moment;
  }
  if (source.type != target.type && is_one_of(target, {time, interval})) {
    return Likeness::duration;
  }
  if (target.type == json) {
    return Likeness::json;
  }
  return is_padded(source) || is_padded(target) ? Likeness::unpadded : Likeness::exact;
}

void write_alike(Buffer& out, std::string_view text, Likeness likeness) {
  switch (likeness) {
    case Likeness::exact:
      out.append(text);
      break;
    case Likeness::number:
      out.append(plain_number(text));
      break;
    case Likeness::float32:
      write_float<float>(out, text);
      break;
    case Likeness::float64:
      write_float<double>(out, text);
      break;
    case Likeness::floats:
      write_floats(out, text);
      break;
    case Likeness::moment:
      out.append(without_ending(without_ending(text, "+00"), " 00:00:00"));
      break;
    case Likeness::duration:
      write_duration(out, text);
      break;
    case Likeness::json:
      write_json(out, text);
      break;
    case Likeness::unpadded:
      out.append(text.substr(0, text.find_last_not_of(' ') + 1));
      break;
    case Likeness::log_text:
      write_log_text(out, text);
      break;
  }
}

}  // namespace sinkd::sql
