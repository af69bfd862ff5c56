#include "connectors/mysql/binlog/json.hpp"

#include <openssl/evp.h>

#include <bit>

#include "connectors/mysql/binlog/row_image.hpp"
#include "connectors/mysql/values/conversion.hpp"

namespace sinkd::mysql {
namespace {

enum class Json : std::uint8_t {
  small_object,
  large_object,
  small_array,
  large_array,
  literal,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  real,
  string,
};

constexpr Json opaque{15};

/// The server allows 100.
constexpr int deepest_json = 150;

class JsonPrinter {
 public:
  /// Values may overlap only in a damaged document, which could then take any time to print.
  JsonPrinter(std::string& out, std::size_t size) : out_(out), limit_(out.size() + 8 * size + 64) {}

  bool print(Json type, Bytes bytes, int depth) {
    if (type <= Json::large_array) {
      return depth < deepest_json && print_container(type, bytes.rest(), depth);
    }
    if (type == Json::literal) {
      constexpr std::array words{"null", "true", "false"};
      const std::uint8_t word = bytes.byte();
      out_ += words[word % words.size()];
      return word < words.size() && !bytes.broken();
    }
    if (type <= Json::uint64) {
      const int rank = std::to_underlying(type) - std::to_underlying(Json::int16);
      const int size = 2 << rank / 2;
      const std::uint64_t bits = bytes.little(size);
      out_ += rank % 2 == 0 ? std::to_string(sign_extended(bits, size)) : std::to_string(bits);
    } else if (type == Json::real) {
      const std::size_t start = out_.size();
      append_double(out_, std::bit_cast<double>(bytes.little(8)));
      out_ += out_.find_first_of(".e", start) == std::string::npos ? ".0" : "";
    } else if (type == Json::string) {
      print_string(take_sized(bytes));
    } else if (type == opaque) {
      const std::uint8_t column_type = bytes.byte();
      return print_opaque(column_type, Bytes(take_sized(bytes))) && !bytes.broken();
    } else {
      return false;
    }
    return !bytes.broken();
  }

 private:
  /// Seven bits of the size a byte.
  static std::string_view take_sized(Bytes& bytes) {
    std::uint64_t size = 0;
    std::uint64_t byte = 0x80;
    for (int shift = 0; byte >= 0x80 && shift < 35; shift += 7) {
      byte = bytes.byte();
      size |= (byte & 0x7F) << shift;
    }
    return bytes.take(size);
  }

  /// A count and a size; the place of each key; each value's type, and itself or its place.
  bool print_container(Json type, std::string_view whole, int depth) {
    const bool is_object = type <= Json::large_object;
    const std::size_t width = type == Json::small_object || type == Json::small_array ? 2 : 4;
    const auto from = [&](std::uint64_t offset) {
      Bytes bytes(whole);
      bytes.take(offset);
      return bytes;
    };
    Bytes values(whole);
    const std::uint64_t count = values.little(width);
    bool fine = values.little(width) <= whole.size();
    Bytes keys(values.take(is_object ? count * (width + 2) : 0));
    out_ += is_object ? '{' : '[';
    for (std::uint64_t item = 0; item < count && fine && !values.broken(); ++item) {
      out_ += item > 0 ? ", " : "";
      if (is_object) {
        Bytes key = from(keys.little(width));
        print_string(key.take(keys.little(2)));
        out_ += ": ";
        fine = !key.broken();
      }
      const Json item_type{values.byte()};
      Bytes entry(values.take(width));
      const bool is_inline =
          item_type >= Json::literal && item_type <= (width == 2 ? Json::uint16 : Json::uint32);
      fine = fine && out_.size() < limit_ &&
             print(item_type, is_inline ? entry : from(entry.little(width)), depth + 1);
    }
    out_ += is_object ? '}' : ']';
    return fine && !values.broken();
  }

  void print_string(std::string_view text) {
    constexpr std::string_view special = "\"\\\b\f\n\r\t";
    constexpr std::string_view letters = "\"\\bfnrt";
    out_ += '"';
    for (const char letter : text) {
      if (static_cast<unsigned char>(letter) >= ' ' && letter != '"' && letter != '\\') {
        out_ += letter;
      } else if (const std::size_t place = special.find(letter); place != std::string_view::npos) {
        (out_ += '\\') += letters[place];
      } else {
        append_hex(out_ += "\\u00", {&letter, 1});
      }
    }
    out_ += '"';
  }

  /// A value of one of the server's other types.
  bool print_opaque(std::uint8_t column_type, Bytes bytes) {
    enum Type : std::uint8_t { timestamp = 7, date = 10, time = 11, datetime = 12, decimal = 246 };
    if (column_type == decimal) {
      const int digits = bytes.byte();
      const int scale = bytes.byte();
      append_packed_decimal(out_, bytes, digits, scale);
    } else if (column_type == timestamp || (column_type >= date && column_type <= datetime)) {
      print_moment(static_cast<std::int64_t>(bytes.little(8)), column_type != time,
                   column_type != date);
    } else {
      print_string(fmt::format("base64:type{}:{}", column_type, base64_lines(bytes.rest())));
    }
    return !bytes.broken();
  }

  void print_moment(std::int64_t packed, bool has_date, bool has_time) {
    const auto stored = static_cast<std::uint64_t>(packed);
    const std::uint64_t bits = packed < 0 ? -stored : stored;
    const std::uint64_t whole = bits >> 24;
    out_ += packed < 0 ? "\"-" : "\"";
    if (has_date) {
      out_ += fmt::format("{:04}-{:02}-{:02}{}", (whole >> 22) / 13, (whole >> 22) % 13,
                          whole >> 17 & 31, has_time ? " " : "");
    }
    if (has_time) {
      out_ += fmt::format("{:02}:{:02}:{:02}.{:06}", whole >> 12 & (has_date ? 31 : 1023),
                          whole >> 6 & 63, whole & 63, bits & 0xFFFFFF);
    }
    out_ += '"';
  }

  static std::string base64_lines(std::string_view bytes) {
    constexpr std::size_t bytes_a_line = 57;
    Names lines;
    for (std::size_t start = 0; start < bytes.size(); start += bytes_a_line) {
      const std::string_view piece = bytes.substr(start, bytes_a_line);
      std::array<unsigned char, 80> line{};
      const int size =
          EVP_EncodeBlock(line.data(), reinterpret_cast<const unsigned char*>(piece.data()),
                          static_cast<int>(piece.size()));
      lines.emplace_back(line.begin(), line.begin() + size);
    }
    return joined(lines, "\n");
  }

  std::string& out_;
  std::size_t limit_;
};

}  // namespace

bool append_json(std::string& out, std::string_view binary) {
  // A column that was added as NOT NULL has nothing in its old rows.
  if (binary.empty()) {
    out += "null";
    return true;
  }
  Bytes bytes(binary);
  const Json type{bytes.byte()};
  return JsonPrinter(out, binary.size()).print(type, bytes, 0);
}

}  // namespace sinkd::mysql
