#include "connectors/postgres/destination/binary_copy.hpp"

#include <endian.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "connectors/formats/times.hpp"
#include "connectors/postgres/position.hpp"
#include "core/model/text.hpp"

namespace sinkd::postgres::into {
namespace {

constexpr std::int64_t days_from_1970_to_2000 = 10'957;

template <std::size_t size>
bool append_big_endian(std::string& out, std::int64_t number) {
  const std::uint64_t swapped = htobe64(static_cast<std::uint64_t>(number));
  out.append(reinterpret_cast<const char*>(&swapped) + sizeof swapped - size, size);
  return true;
}

bool text_form(std::string& out, std::string_view text) {
  out += text;
  return true;
}

bool jsonb_form(std::string& out, std::string_view text) {
  constexpr char version = 1;
  return text_form(out += version, text);
}

bool boolean_form(std::string& out, std::string_view text) {
  return append_big_endian<1>(out, text == "t" ? 1 : 0);
}

template <typename Integer>
bool integer_form(std::string& out, std::string_view text) {
  const std::optional<Integer> number = parse_number<Integer>(text);
  return number && append_big_endian<sizeof(Integer)>(out, *number);
}

template <typename Real, typename Bits>
bool real_form(std::string& out, std::string_view text) {
  const std::optional<Real> real = parse_number<Real>(text);
  return real && append_big_endian<sizeof(Real)>(out, std::bit_cast<Bits>(*real));
}

/// Of a UUID, or of bytes after their `\x`.
bool hex_form(std::string& out, std::string_view text) {
  const auto value = [](char digit) { return (digit & 15) + (digit >> 6) * 9; };
  for (std::size_t at = text.starts_with('\\') ? 2 : 0; at < text.size(); at += 2) {
    at += text[at] == '-' ? 1 : 0;
    if (at + 1 >= text.size()) {
      return false;
    }
    out += static_cast<char>(value(text[at]) << 4 | value(text[at + 1]));
  }
  return true;
}

bool has_a_plain_year(std::string_view text) {
  return text.size() > 4 && text[4] == '-';
}

bool date_form(std::string& out, std::string_view text) {
  const auto days = has_a_plain_year(text) ? formats::days_since_1970(text) : std::nullopt;
  return days && append_big_endian<4>(out, *days - days_from_1970_to_2000);
}

bool timestamp_form(std::string& out, std::string_view text) {
  text.remove_suffix(text.ends_with("+00") ? 3 : 0);
  const auto since = has_a_plain_year(text) ? formats::microseconds_since_1970(text) : std::nullopt;
  return since && append_big_endian<8>(out, *since - days_from_1970_to_2000 * 86'400'000'000);
}

/// Groups of four digits, outwards from the point. The server drops those that are only zeros.
bool numeric_form(std::string& out, std::string_view text) {
  constexpr std::size_t longest = 1000;
  constexpr int minus = 0x4000;
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  if (text.empty() || text.front() > '9' || text.size() > longest) {
    return false;
  }
  const auto whole = static_cast<int>(std::min(text.find('.'), text.size()));
  const int scale = std::max(static_cast<int>(text.size()) - whole - 1, 0);
  const int groups_before = (whole + 3) / 4;
  const int groups = groups_before + (scale + 3) / 4;
  for (const int field : {groups, groups_before - 1, negative ? minus : 0, scale}) {
    append_big_endian<2>(out, field);
  }
  for (int group = 0, place = whole - 4 * groups_before; group < groups; ++group) {
    int value = 0;
    for (const int end = place + 4; place < end; ++place) {
      const int at = place < whole ? place : place + 1;
      value = value * 10 + (at >= 0 && at < std::ssize(text) ? text[at] - '0' : 0);
    }
    append_big_endian<2>(out, value);
  }
  return true;
}

struct Pairing {
  Type source;
  std::string_view target;
  BinaryForm form;
};

constexpr std::array<Pairing, 17> pairings{{
    {Type::text, "text", text_form},
    {Type::text, "character varying", text_form},
    {Type::text, "bpchar", text_form},
    {Type::json, "json", text_form},
    {Type::json, "jsonb", jsonb_form},
    {Type::boolean, "boolean", boolean_form},
    {Type::int16, "smallint", integer_form<std::int16_t>},
    {Type::int32, "integer", integer_form<std::int32_t>},
    {Type::int64, "bigint", integer_form<std::int64_t>},
    {Type::float32, "real", real_form<float, std::int32_t>},
    {Type::float64, "double precision", real_form<double, std::int64_t>},
    {Type::decimal, "numeric", numeric_form},
    {Type::uuid, "uuid", hex_form},
    {Type::bytes, "bytea", hex_form},
    {Type::date, "date", date_form},
    {Type::local_timestamp, "timestamp without time zone", timestamp_form},
    {Type::timestamp, "timestamp with time zone", timestamp_form},
}};

}  // namespace

BinaryForm binary_form(const Column& source, std::string_view base_type) {
  const auto* const found = std::ranges::find_if(pairings, [&](const Pairing& it) {
    return it.source == source.type && it.target == base_type;
  });
  return found == pairings.end() || source.array ? nullptr : found->form;
}

void append_field_count(std::string& out, std::size_t count) {
  append_big_endian<2>(out, static_cast<std::int64_t>(count));
}

void append_null_field(std::string& out) {
  append_big_endian<4>(out, -1);
}

bool append_field(std::string& out, BinaryForm form, std::string_view text) {
  append_null_field(out);
  const std::size_t start = out.size();
  const bool is_plain = form(out, text);
  const std::uint32_t size = htobe32(static_cast<std::uint32_t>(out.size() - start));
  std::memcpy(out.data() + start - sizeof size, &size, sizeof size);
  return is_plain;
}

}  // namespace sinkd::postgres::into
