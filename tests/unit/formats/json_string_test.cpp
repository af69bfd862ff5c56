#include "connectors/formats/json_string.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <random>
#include <string>
#include <vector>

#include "core/model/text.hpp"

namespace sinkd::formats {
namespace {

/// The input is of the exact size, so that a sanitizer sees a step past it.
std::string json_string(std::string_view text, Astral astral = Astral::plain) {
  const std::vector<char> input(text.begin(), text.end());
  Buffer output;
  write_json_string(output, {input.data(), input.size()}, astral);
  return std::string(output.text());
}

/// One character at a time. Right for any text that holds no cut-off character.
std::string plain_json_string(std::string_view text) {
  std::string json = "\"";
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    const std::size_t escape = std::string_view("\"\\\n\r\t\b\f").find(text[0]);
    if (length == 0) {
      json += "\uFFFD";
    } else if (escape != std::string_view::npos) {
      json += {'\\', std::string_view("\"\\nrtbf")[escape]};
    } else if (static_cast<unsigned char>(text[0]) < ' ') {
      json += fmt::format("\\u{:04X}", static_cast<int>(text[0]));
    } else {
      json += text.substr(0, length);
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return json + '"';
}

TEST(JsonString, QuotesBackslashesAndControlCharactersAreEscaped) {
  using namespace std::string_view_literals;
  EXPECT_EQ(json_string(""), R"("")");
  EXPECT_EQ(json_string("a\"b\\c\n\r\t\x1f\0/"sv), R"("a\"b\\c\n\r\t\u001F\u0000/")");
}

TEST(JsonString, ValidUtf8IsKept) {
  EXPECT_EQ(json_string("é€😀\x7f"), "\"é€😀\x7f\"");
}

TEST(JsonString, ACharacterBeyond16BitsCanBeEscapedAsKafkaConnectDoes) {
  EXPECT_EQ(json_string("€😀", Astral::escaped), "\"€\\uD83D\\uDE00\"");
}

TEST(JsonString, ACutOffCharacterBecomesOneReplacement) {
  EXPECT_EQ(json_string("\xE2\x82 \xF0\x9F\x98"), "\"\uFFFD \uFFFD\"");
  EXPECT_EQ(json_string("\xF0\x9F\xC3\xA9"), "\"\uFFFDé\"");
}

TEST(JsonString, EachByteOfAForbiddenSequenceBecomesAReplacement) {
  EXPECT_EQ(json_string("\xC0\xAF"), "\"\uFFFD\uFFFD\"");                      // Overlong.
  EXPECT_EQ(json_string("\xED\xA0\x80"), "\"\uFFFD\uFFFD\uFFFD\"");            // A surrogate.
  EXPECT_EQ(json_string("\xF4\x90\x80\x80"), "\"\uFFFD\uFFFD\uFFFD\uFFFD\"");  // Past U+10FFFF.
}

TEST(JsonString, EveryByteIsTreatedAlikeAtEveryPlaceInABlock) {
  for (int byte = 0; byte < 256; ++byte) {
    for (std::size_t place = 0; place < 35; ++place) {
      std::string text(35, 'x');
      text[place] = static_cast<char>(byte);
      ASSERT_EQ(json_string(text), plain_json_string(text)) << byte << " at " << place;
    }
  }
}

TEST(JsonString, AgreesWithThePlainVersionOnRandomText) {
  constexpr std::array<std::string_view, 12> pieces{"a",  " ",  "GET /index", "0123456789abcdef",
                                                    "\"", "\\", "\n",         "\x01",
                                                    "é",  "😀", "\xFF",       "\x80"};
  std::mt19937 random(7);  // NOLINT(cert-msc*): a failure must repeat
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    for (auto count = random() % 24; count > 0; --count) {
      text += pieces.at(random() % pieces.size());
    }
    ASSERT_EQ(json_string(text), plain_json_string(text)) << printable(text);
  }
}

}  // namespace
}  // namespace sinkd::formats
