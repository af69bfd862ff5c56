#include "connectors/iceberg/format/transform.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <chrono>

#include "connectors/iceberg/format/packed.hpp"

namespace sinkd::iceberg {
namespace {

using Kind = Transform::Kind;

constexpr std::array<std::string_view, 8> names{"identity", "bucket", "truncate", "year",
                                                "month",    "day",    "hour",     "void"};
constexpr std::int64_t microseconds_an_hour = 3'600'000'000;
constexpr std::int64_t days_in_400_years = 146'097;

bool has_size(Kind kind) {
  return kind == Kind::bucket || kind == Kind::truncate;
}

Int128 floor_divide(Int128 number, std::int64_t divisor) {
  return (number / divisor) - (number % divisor < 0 ? 1 : 0);
}

/// MurmurHash3 for x86, of 32 bits, with the seed 0.
std::uint32_t murmur3(std::string_view bytes) {
  const auto scrambled = [](std::string_view part) {
    std::uint32_t word = 0;
    part.copy(reinterpret_cast<char*>(&word), sizeof word);
    return std::rotl(word * 0xcc9e2d51, 15) * 0x1b873593;
  };
  const auto size = static_cast<std::uint32_t>(bytes.size());
  std::uint32_t hash = 0;
  for (; bytes.size() >= sizeof hash; bytes.remove_prefix(sizeof hash)) {
    hash = (std::rotl(hash ^ scrambled(bytes), 13) * 5) + 0xe6546b64;
  }
  hash ^= scrambled(bytes) ^ size;
  hash = (hash ^ (hash >> 16)) * 0x85ebca6b;
  hash = (hash ^ (hash >> 13)) * 0xc2b2ae35;
  return hash ^ (hash >> 16);
}

Int128 bucket_of(const Scalar& value, const Column& type, std::int32_t buckets) {
  const Column as_long{.type = Type::int64};
  const std::uint32_t hash =
      murmur3(bound_bytes(value, type.type == Type::decimal ? type : as_long));
  return static_cast<std::int32_t>(hash & 0x7fffffffU) % buckets;
}

Scalar truncated(const Scalar& value, const Column& type, std::int32_t width) {
  if (const auto* const bytes = std::get_if<std::string>(&value)) {
    const auto count = static_cast<std::size_t>(width);
    return type.type == Type::text ? std::string(first_characters(*bytes, count))
                                   : bytes->substr(0, count);
  }
  // The very least numbers wrap around, as they do in Java.
  const Int128 number = floor_divide(std::get<Int128>(value), width) * width;
  if (type.type == Type::int32) {
    return Int128{static_cast<std::int32_t>(number)};
  }
  return type.type == Type::int64 ? Int128{static_cast<std::int64_t>(number)} : number;
}

/// The standard calendar ends with the year 32767, and repeats every 400 years.
Int128 months_since_1970(Int128 days) {
  const Int128 cycles = floor_divide(days, days_in_400_years);
  const std::chrono::year_month_day date(std::chrono::sys_days(
      std::chrono::days(static_cast<std::int64_t>(days - (cycles * days_in_400_years)))));
  return (((cycles * 400) + int{date.year()} - 1970) * 12) + unsigned{date.month()} - 1;
}

Int128 period_of(Kind kind, Int128 count, Type type) {
  if (kind == Kind::hour) {
    return static_cast<std::int32_t>(floor_divide(count, microseconds_an_hour));
  }
  const Int128 days = type == Type::date ? count : floor_divide(count, 24 * microseconds_an_hour);
  return kind == Kind::day ? days
                           : floor_divide(months_since_1970(days), kind == Kind::year ? 12 : 1);
}

bool applies(Kind kind, Type type) {
  const bool is_timestamp = type == Type::timestamp || type == Type::local_timestamp;
  switch (kind) {
    case Kind::identity:
    case Kind::nothing:
      return true;
    case Kind::bucket:
      return type != Type::boolean;
    case Kind::truncate:
      return type == Type::int32 || type == Type::int64 || type == Type::decimal ||
             type == Type::text || type == Type::bytes;
    case Kind::hour:
      return is_timestamp;
    default:
      return is_timestamp || type == Type::date;
  }
}

}  // namespace

std::optional<Transform> Transform::read(std::string_view text) {
  const std::string_view name = text.substr(0, text.find('['));
  const auto* const found = std::ranges::find(names, name);
  if (found == names.end()) {
    return std::nullopt;
  }
  Transform transform{.kind = static_cast<Kind>(found - names.begin())};
  if (name != text) {
    std::from_chars(text.begin() + name.size() + 1, text.end(), transform.size);
  }
  const bool fine = transform.text() == text && has_size(transform.kind) == (transform.size > 0);
  return fine ? std::optional(transform) : std::nullopt;
}

std::string Transform::text() const {
  const std::string_view name = names.at(std::to_underlying(kind));
  return has_size(kind) ? fmt::format("{}[{}]", name, size) : std::string(name);
}

std::optional<Column> Transform::result_type(const Column& source) const {
  if (source.array || source.type == Type::float32 || source.type == Type::float64 ||
      !applies(kind, source.type)) {
    return std::nullopt;
  }
  if (kind == Kind::identity || kind == Kind::truncate || kind == Kind::nothing) {
    return source;
  }
  return Column{.type = kind == Kind::day ? Type::date : Type::int32};
}

Scalar Transform::apply(Scalar value, const Column& type) const {
  if (kind == Kind::nothing || value == Scalar()) {
    return {};
  }
  switch (kind) {
    case Kind::identity:
      return value;
    case Kind::bucket:
      return bucket_of(value, type, size);
    case Kind::truncate:
      return truncated(value, type, size);
    default:
      return period_of(kind, std::get<Int128>(value), type.type);
  }
}

std::string_view first_characters(std::string_view utf8, std::size_t count) {
  const auto* const end =
      std::ranges::find_if(utf8, [&](char byte) { return (byte & 0xc0) != 0x80 && count-- == 0; });
  return {utf8.begin(), end};
}

}  // namespace sinkd::iceberg
