#include "connectors/postgres/copy_text.hpp"

#include <gmock/gmock.h>

#include <random>

#include "core/model/text.hpp"

namespace sinkd::postgres {
namespace {

using testing::ElementsAre;
using Values = std::vector<std::optional<std::string>>;

std::optional<Values> decoded(std::string_view line) {
  Batch batch{.bytes = "an earlier row"};
  if (!decode_copy_line(line, batch)) {
    return std::nullopt;
  }
  Values values;
  for (const Cell cell : batch.cells) {
    values.push_back(cell.has_value() ? std::optional(std::string(batch.text(cell)))
                                      : std::nullopt);
  }
  return values;
}

/// As the server does it.
std::string encoded(const Values& values) {
  constexpr std::string_view special = "\b\f\n\r\t\v\\";
  constexpr std::string_view letters = "bfnrtv\\";
  std::string line;
  for (const auto& value : values) {
    line += value ? "" : "\\N";
    for (const char byte : value.value_or("")) {
      line += special.contains(byte) ? std::string{'\\', letters[special.find(byte)]}
                                     : std::string{byte};
    }
    line += '\t';
  }
  line.back() = '\n';
  return line;
}

std::string awkward_text(std::mt19937& random) {
  constexpr std::string_view alphabet = "\\\\\\NNtnx07a \t\n\r\b\v\f.\xc3\xa9\xff";
  std::string text(random() % 8, ' ');
  std::ranges::generate(text, [&] { return alphabet[random() % alphabet.size()]; });
  return text;
}

TEST(CopyText, NullEmptyTextAndABackslashWithAnNStayApart) {
  EXPECT_THAT(*decoded("\\N\t\t\\\\N\tN\n"), ElementsAre(std::nullopt, "", "\\N", "N"));
}

TEST(CopyText, OctalAndHexadecimalEscapesTakeOnlyTheirDigits) {
  EXPECT_THAT(*decoded("\\1011\t\\x41a\t\\xz\t\\8\n"), ElementsAre("A1", "Aa", "xz", "8"));
}

TEST(CopyText, AnyRowReadsBackAsItWasWritten) {
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    Values values(1 + random() % 5);
    for (auto& value : values) {
      value = random() % 5 == 0 ? std::nullopt : std::optional(awkward_text(random));
    }
    ASSERT_EQ(decoded(encoded(values)), values);
  }
}

TEST(CopyText, ALineThatIsCutAnywhereIsAnError) {
  std::mt19937 random(2);
  for (int round = 0; round < 300; ++round) {
    const std::string line = encoded({awkward_text(random), std::nullopt, awkward_text(random)});
    for (std::size_t length = 0; length < line.size(); ++length) {
      ASSERT_FALSE(decoded(line.substr(0, length))) << printable(line) << " at " << length;
    }
  }
  EXPECT_FALSE(decoded("a\\\n"));
}

TEST(CopyText, NoiseNeverGivesMoreBytesThanItHas) {
  std::mt19937 random(3);
  for (int round = 0; round < 3000; ++round) {
    const std::string line = awkward_text(random) + awkward_text(random) + '\n';
    std::size_t bytes = 0;
    for (const auto& value : decoded(line).value_or(Values())) {
      bytes += value.value_or("").size();
    }
    ASSERT_LT(bytes, line.size());
  }
}

TEST(CopyText, AListInTheProgressIsValidUtf8AndReadsBack) {
  std::mt19937 random(4);
  for (int round = 0; round < 1000; ++round) {
    const std::vector<std::string> fields{awkward_text(random), awkward_text(random)};
    const std::string text = join_fields(fields);
    ASSERT_EQ(split_fields(text), fields);
    for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(utf8_length(rest))) {
      ASSERT_GT(utf8_length(rest), 0U);
    }
  }
}

}  // namespace
}  // namespace sinkd::postgres
