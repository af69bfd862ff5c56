#include "connectors/mysql/binlog/row_image.hpp"

#include <arpa/inet.h>
#include <fmt/compile.h>

#include <bit>
#include <chrono>

#include "connectors/mysql/binlog/json.hpp"
#include "connectors/mysql/values/conversion.hpp"

namespace sinkd::mysql {
namespace {

constexpr std::array<std::uint64_t, 10> powers_of_ten{
    1, 10, 100, 1000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};

/// With zeros in front, up to this width.
void append_digits(std::string& out, std::uint64_t number, std::size_t width = 1) {
  const fmt::format_int digits(number);
  out.append(width - std::min(width, digits.size()), '0').append(digits.data(), digits.size());
}

void append_day(std::string& out, std::uint64_t year, std::uint64_t month, std::uint64_t day) {
  append_digits(out, year, 4);
  append_digits(out += '-', month, 2);
  append_digits(out += '-', day, 2);
}

void append_clock(std::string& out, std::uint64_t hour, std::uint64_t minute,
                  std::uint64_t second) {
  append_digits(out, hour, 2);
  append_digits(out += ':', minute, 2);
  append_digits(out += ':', second, 2);
}

/// Each byte holds two digits.
int fraction_bytes(int scale) {
  return (scale + 1) / 2;
}

void append_fraction(std::string& out, std::uint64_t stored, int scale) {
  if (scale > 0) {
    append_digits(out += '.', scale % 2 == 0 ? stored : stored / 10, scale);
  }
}

void append_datetime(std::string& out, Bytes& bytes, int scale) {
  const std::uint64_t bits = bytes.big(5);
  const std::uint64_t months = bits >> 22 & 0x1FFFF;
  append_day(out, months / 13, months % 13, bits >> 17 & 31);
  append_clock(out += ' ', bits >> 12 & 31, bits >> 6 & 63, bits & 63);
  append_fraction(out, bytes.big(fraction_bytes(scale)), scale);
}

void append_timestamp(std::string& out, Bytes& bytes, int scale) {
  const std::uint64_t seconds = bytes.big(4);
  const std::uint64_t fraction = bytes.big(fraction_bytes(scale));
  const std::chrono::year_month_day day{std::chrono::sys_days(std::chrono::days(seconds / 86400))};
  if (seconds == 0 && fraction == 0) {
    append_day(out, 0, 0, 0);
  } else {
    append_day(out, static_cast<int>(day.year()), static_cast<unsigned>(day.month()),
               static_cast<unsigned>(day.day()));
  }
  append_clock(out += ' ', seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
  append_fraction(out, fraction, scale);
}

/// One number with its fraction, which counts from the middle of its range.
void append_time(std::string& out, Bytes& bytes, int scale) {
  const int shift = 8 * fraction_bytes(scale);
  const std::uint64_t zero = 0x800000ULL << shift;
  const std::uint64_t stored = bytes.big(3 + fraction_bytes(scale));
  const std::uint64_t length = stored < zero ? zero - stored : stored - zero;
  const std::uint64_t whole = length >> shift;
  append_clock(out += stored < zero ? "-" : "", whole >> 12, whole >> 6 & 63, whole & 63);
  append_fraction(out, length - (whole << shift), scale);
}

/// Unlike the C library, MariaDB also shortens a single group of zeros.
void append_address(std::string& out, std::string_view bytes) {
  std::array<char, INET6_ADDRSTRLEN> room{};
  ::inet_ntop(bytes.size() == 4 ? AF_INET : AF_INET6, bytes.data(), room.data(), room.size());
  std::string text = fmt::format(":{}:", room.data());
  if (const std::size_t zero = text.find(":0:");
      zero != std::string::npos && !std::string_view(room.data()).contains("::")) {
    text.replace(zero, 3,
                 fmt::format("{}::{}", zero == 0 ? ":" : "", zero + 3 == text.size() ? ":" : ""));
  }
  out += text.substr(1, text.size() - 2);
}

void append_labels(std::string& out, Bytes& bytes, const LoggedColumn& column) {
  const Declaration& it = column.declaration;
  const std::uint64_t stored = bytes.little(column.length_bytes);
  if (it.kind == Kind::enumeration ? stored > it.labels.size()
                                   : std::bit_width(stored) > it.labels.size()) {
    bytes.spoil();
  } else if (it.kind == Kind::enumeration) {
    out += stored == 0 ? "" : it.labels[stored - 1];
  } else {
    const std::size_t start = out.size();
    for (std::uint64_t left = stored; left != 0; left &= left - 1) {
      (out += out.size() > start ? column.comma : "") += it.labels[std::countr_zero(left)];
    }
  }
}

/// The binlog drops the zeros at the end of a fixed length.
std::string padded(Bytes& bytes, const LoggedColumn& column, std::size_t size) {
  std::string value(bytes.take(bytes.little(column.length_bytes)));
  value.resize(size);
  return value;
}

/// Returns the value if the bytes hold it as it is. Otherwise appends it to `out`.
Field read_value(std::string& out, Bytes& bytes, const LoggedColumn& column) {
  const Declaration& it = column.declaration;
  switch (it.kind) {
    case Kind::integer:
      if (const std::uint64_t bits = bytes.little(it.size); it.is_unsigned) {
        append_digits(out, bits);
      } else {
        const fmt::format_int digits(sign_extended(bits, it.size));
        out.append(digits.data(), digits.size());
      }
      break;
    case Kind::year: {
      const std::uint8_t year = bytes.byte();
      append_digits(out, year == 0 ? 0 : 1900 + year);
      break;
    }
    case Kind::decimal:
      append_packed_decimal(out, bytes, it.size, it.scale);
      break;
    case Kind::float32:
      append_double(out, std::bit_cast<float>(static_cast<std::uint32_t>(bytes.little(4))));
      break;
    case Kind::float64:
      append_double(out, std::bit_cast<double>(bytes.little(8)));
      break;
    case Kind::bit:
      return bytes.take((it.size + 7) / 8);
    case Kind::date: {
      const std::uint64_t bits = bytes.little(3);
      append_day(out, bits >> 9, bits >> 5 & 15, bits & 31);
      break;
    }
    case Kind::time:
      append_time(out, bytes, it.scale);
      break;
    case Kind::datetime:
      append_datetime(out, bytes, it.scale);
      break;
    case Kind::timestamp:
      append_timestamp(out, bytes, it.scale);
      break;
    case Kind::enumeration:
    case Kind::set:
      append_labels(out, bytes, column);
      break;
    case Kind::uuid:
      append_uuid(out, padded(bytes, column, 16));
      break;
    case Kind::inet4:
    case Kind::inet6:
      append_address(out, padded(bytes, column, it.kind == Kind::inet4 ? 4 : 16));
      break;
    default:
      if (it.kind == Kind::binary && it.extent == Declaration::Extent::fixed) {
        out += padded(bytes, column, it.size);
        break;
      }
      const std::string_view value = bytes.take(bytes.little(column.length_bytes));
      // MariaDB's JSON is text, and so has a collation.
      if (it.kind != Kind::json || column.collation_id != 0) {
        return value;
      }
      if (!append_json(out, value)) {
        bytes.spoil();
      }
  }
  return std::nullopt;
}

}  // namespace

Tuple RowImage::read(Bytes& bytes, std::span<const LoggedColumn> columns) {
  texts_.clear();
  made_.clear();
  fields_.assign(columns.size(), Field());
  const std::string_view nulls = bytes.take((columns.size() + 7) / 8);
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (!has_bit(nulls, column)) {
      fields_[column] = read_value(texts_, bytes, columns[column]);
      if (!fields_[column]) {
        made_.push_back({.column = column, .end = texts_.size()});
      }
    }
  }
  std::size_t start = 0;
  for (const Made& made : made_) {
    fields_[made.column] = std::string_view(texts_).substr(start, made.end - start);
    start = made.end;
  }
  return fields_;
}

/// Groups of nine digits, outwards from the point. The first bit is the sign, and a negative number
/// has all its bits flipped.
void append_packed_decimal(std::string& out, Bytes& bytes, int digits, int scale) {
  constexpr std::array<std::size_t, 10> bytes_for{0, 1, 1, 2, 2, 3, 3, 4, 4, 4};
  const bool negative = !bytes.ended() && (bytes.rest().front() & 0x80) == 0;
  bool is_first = true;
  const auto append_group = [&](int width) {
    const std::size_t bits = 8 * bytes_for[width];
    std::uint64_t group = bytes.big(bits / 8);
    group ^= std::exchange(is_first, false) ? 1ULL << (bits - 1) : 0;
    group ^= negative ? (1ULL << bits) - 1 : 0;
    if (group >= powers_of_ten[width]) {
      bytes.spoil();
    }
    append_digits(out, group, width);
  };
  out += negative ? "-" : "";
  const std::size_t start = out.size();
  out += '0';
  for (int left = digits - scale; left > 0; left -= (left - 1) % 9 + 1) {
    append_group((left - 1) % 9 + 1);
  }
  out.erase(start, std::min(out.find_first_not_of('0', start), out.size() - 1) - start);
  out += scale > 0 ? "." : "";
  for (int left = scale; left > 0; left -= 9) {
    append_group(std::min(left, 9));
  }
}

void append_uuid(std::string& out, std::string_view bytes) {
  for (std::size_t place = 0; place < bytes.size(); place += 2) {
    append_hex(out += place >= 4 && place <= 10 ? "-" : "", bytes.substr(place, 2));
  }
}

}  // namespace sinkd::mysql
