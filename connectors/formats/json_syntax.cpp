#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "connectors/formats/json_string.hpp"
#include "connectors/formats/syntax.hpp"

namespace sinkd::formats {
namespace {

constexpr std::size_t longest_number = 32;

void write_with_point(Buffer& out, std::string_view digits) {
  out.append(digits);
  out.append(digits.contains('.') ? "" : ".0");
}

/// As Java prints it: `100.0`, `1.0E-5`. JSON has no number for the rest, so they are strings.
void write_real(Buffer& out, auto value) {
  if (!std::isfinite(value)) {
    const std::string_view infinity = value > 0 ? R"("Infinity")" : R"("-Infinity")";
    out.append(std::isnan(value) ? R"("NaN")" : infinity);
    return;
  }
  const bool plain = value == 0 || (std::abs(value) >= 1e-3 && std::abs(value) < 1e7);
  std::array<char, longest_number> room{};
  const std::string_view text(
      room.begin(), std::to_chars(room.begin(), room.end(), value,
                                  plain ? std::chars_format::fixed : std::chars_format::scientific)
                        .ptr);
  const std::size_t exponent = text.find('e');
  write_with_point(out, text.substr(0, exponent));
  if (!plain) {
    out.append(text[exponent + 1] == '-' ? "E-" : "E");
    out.append(text.substr(text.find_first_not_of("e+-0", exponent)));
  }
}

class JsonSyntax final : public Syntax {
 public:
  explicit JsonSyntax(Astral astral)
      : Syntax({.null = "null",
                .open_struct = "{",
                .close_struct = "}",
                .open_array = "[",
                .later_item = ",",
                .close_array = "]"}),
        astral_(astral) {}

  [[nodiscard]] std::string label(std::string_view name, bool first) const override {
    Buffer out;
    out.append(first ? "" : ",");
    text(out, name);
    out.append(':');
    return std::string(out.text());
  }

  void boolean(Buffer& out, bool value) const override { out.append(value ? "true" : "false"); }
  void integer(Buffer& out, std::int64_t value) const override {
    char* const start = out.room(longest_number);
    out.advance(std::to_chars(start, start + longest_number, value).ptr);
  }
  void digits(Buffer& out, std::string_view text) const override { out.append(text); }
  void real(Buffer& out, float value) const override { write_real(out, value); }
  void real(Buffer& out, double value) const override { write_real(out, value); }
  void text(Buffer& out, std::string_view text) const override {
    write_json_string(out, text, astral_);
  }
  void bytes(Buffer& out, std::string_view bytes) const override {
    out.append('"');
    char* const start = out.room((bytes.size() / 3 * 4) + 5);
    out.advance(start + EVP_EncodeBlock(reinterpret_cast<unsigned char*>(start),
                                        reinterpret_cast<const unsigned char*>(bytes.data()),
                                        static_cast<int>(bytes.size())));
    out.append('"');
  }

 private:
  Astral astral_;
};

}  // namespace

const Syntax& json_syntax() {
  static const JsonSyntax syntax(Astral::plain);
  return syntax;
}

const Syntax& connect_json_syntax() {
  static const JsonSyntax syntax(Astral::escaped);
  return syntax;
}

}  // namespace sinkd::formats
