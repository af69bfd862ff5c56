#include "tests/unit/file/tailing.hpp"

namespace sinkd::file {
namespace {

using namespace std::string_literals;
using testing::Each;
using testing::MatchesRegex;

class Shaping : public Tailing {
 protected:
  /// Also checks that a restart after each row gives the same rows.
  Lines records_of(const std::string& text) {
    append("app.log", text);
    want.max_rows = 1;
    do {
      start();
      tend(1min);
      read();
      commit();
    } while (!batch.drained);
    const auto one_by_one = std::tuple(column("message"), column("offset"), column("partial"));
    progress.clear();
    sent.clear();
    want.max_rows = Want().max_rows;
    start();
    tend(1min);
    deliver();
    EXPECT_EQ(std::tuple(column("message"), column("offset"), column("partial")), one_by_one);
    return column("message");
  }
};

TEST_F(Shaping, ARowSaysWhereAndWhenItWasRead) {
  options.shape.fields = {{"from", "{host}:{path}{other}"}};
  EXPECT_THAT(records_of("a\n\nbc\n"), ElementsAre("a", "", "bc"));
  EXPECT_THAT(column("offset"), ElementsAre("0", "2", "3"));
  EXPECT_THAT(column("host"), Each("web-1"));
  EXPECT_THAT(column("partial"), Each("-"));
  EXPECT_THAT(column("from"), Each("web-1:" + path("app.log") + "{other}"));
  EXPECT_THAT(column("timestamp"), Each(MatchesRegex(R"([-0-9]{10} [:0-9]{8}\.[0-9]{3}\+00)")));
}

TEST_F(Shaping, ABomOneCrAndLeadingNulsAreDroppedAndNothingElse) {
  EXPECT_THAT(records_of("\xEF\xBB\xBFx\r\n\0\0y\0\r\r\n\xFF\xFE z\n\xEF\xBB\xBF\n"s),
              ElementsAre("x", "y\0\r"s, "\xFF\xFE z", "\xEF\xBB\xBF"));
}

TEST_F(Shaping, StrayBytesThatLookLikeAUtf16MarkAreText) {
  EXPECT_THAT(records_of("\xFF\xFE text\n"), ElementsAre("\xFF\xFE text"));
}

TEST_F(Shaping, AHalfWrittenLineWaitsForItsEnd) {
  EXPECT_THAT(records_of("a\nhal"), ElementsAre("a"));
  EXPECT_THAT(deliver_later(), IsEmpty());
  append("app.log", "f\r");
  EXPECT_THAT(deliver(), IsEmpty());
  append("app.log", "\n");
  EXPECT_THAT(deliver(), ElementsAre("half"));
}

TEST_F(Shaping, ALongLineIsCutBetweenCharacters) {
  options.shape.max_line = 4;
  EXPECT_THAT(records_of("abcd\r\nab€€c\0\0d\n"s), ElementsAre("abcd", "ab", "€", "€c", "\0\0d"s));
  EXPECT_THAT(column("partial"), ElementsAre("-", "t", "t", "t", "-"));
}

TEST_F(Shaping, AHugeLineTakesNoMoreMemoryThanItsPieces) {
  const std::string line(3'000'000, 'x');
  append("app.log", line + "\n");
  start();
  std::string joined;
  while (!batch.drained) {
    EXPECT_LT(read().bytes.size(), 2 * options.shape.max_line);
    commit();
  }
  for (const std::string& piece : column("message")) {
    joined += piece;
  }
  EXPECT_TRUE(joined == line);
}

TEST_F(Shaping, EmptyLinesCountTowardsTheSizeOfABatch) {
  append("app.log", std::string(100'000, '\n'));
  start();
  read();
  EXPECT_LE((batch.rows.size() * sizeof(Row)) + (batch.cells.size() * sizeof(Cell)),
            want.max_bytes);
  deliver();
  EXPECT_THAT(sent, SizeIs(100'000));
}

TEST_F(Shaping, OnlyAValidJsonObjectIsADocument) {
  options.shape.parse = Parse::json;
  options.shape.fields = {{"env", "prod"}};
  const std::string huge_number = R"({"n":123456789012345678901234567890,"s":"\u0041"})";
  EXPECT_THAT(records_of(" {\"a\":1} \n{\"env\":0}\n[1]\n{\"a\":01}\n{} x\n" + huge_number + "\n"),
              ElementsAre("{\"a\":1}", "{\"env\":0}", "[1]", "{\"a\":01}", "{} x", huge_number));
  std::vector<bool> documents;
  std::ranges::transform(sent, std::back_inserter(documents), &Sent::document);
  EXPECT_THAT(documents, ElementsAre(true, true, false, false, false, true));
  EXPECT_THAT(column("env"), ElementsAre("prod", "-", "prod", "prod", "prod", "prod"));
}

TEST_F(Shaping, APieceOfALongLineIsNoDocument) {
  options.shape.parse = Parse::json;
  options.shape.max_line = 4;
  EXPECT_THAT(records_of("{  }{}\n"), ElementsAre("{  }", "{}"));
  EXPECT_FALSE(sent[0].document || sent[1].document);
}

TEST_F(Shaping, MultilineJoinsUpToTheNextStart) {
  start_records_with("^[0-9]");
  EXPECT_THAT(records_of("stray\n1 a\n at b\r\n\n2 c\n3 d\n at e\n"),
              ElementsAre("stray", "1 a\n at b\n", "2 c", "3 d\n at e"));
}

TEST_F(Shaping, TheLastMultilineRecordWaitsOutItsTimeoutAfterEachLine) {
  start_records_with("^[0-9]");
  append("app.log", "1 a\n");
  start();
  for (int line = 0; line < 4; ++line) {
    EXPECT_THAT(deliver(), IsEmpty());
    append("app.log", " b\n");
  }
  EXPECT_THAT(deliver(), IsEmpty());
  EXPECT_FALSE(batch.hydrated);
  EXPECT_THAT(deliver_later(), ElementsAre("1 a\n b\n b\n b\n b"));
  EXPECT_TRUE(batch.hydrated);
}

TEST_F(Shaping, ALongMultilineRecordGoesInPieces) {
  start_records_with("^[0-9]");
  options.shape.max_line = 4;
  EXPECT_THAT(records_of("1ab\ncdef\ng2345678\n9\n"),
              ElementsAre("1ab\n", "cdef", "\ng23", "4567", "8", "9"));
  EXPECT_THAT(column("partial"), ElementsAre("t", "t", "t", "t", "-", "-"));
}

TEST_F(Shaping, CriPiecesAreJoinedForEachStream) {
  options.shape.parse = Parse::cri;
  EXPECT_THAT(records_of("T1 stdout P a\nT2 stderr P x\nT3 stdout P b\nT4 stderr F y\nnoise\n"
                         "T5 stderr F\nT6 stdout F  c\nT7 stdout P open\n"),
              ElementsAre("xy", "noise", "", "ab c"));
  EXPECT_THAT(column("stream"), ElementsAre("stderr", "-", "stderr", "stdout"));
  EXPECT_THAT(column("time"), ElementsAre("T2", "-", "T5", "T1"));
}

TEST_F(Shaping, CriPiecesAreJoinedAcrossARotation) {
  options.shape.parse = Parse::cri;
  append("app.log.1", "T stdout F a\nT stdout P b\n");
  EXPECT_THAT(records_of("T stderr F x\nT stdout P c\nT stdout F d\nT stdout F e\n"),
              ElementsAre("a", "x", "bcd", "e"));
  tend();
  EXPECT_EQ(health.lag_bytes, 0);
}

TEST_F(Shaping, ALongContainerLineGoesInPieces) {
  options.shape.parse = Parse::cri;
  options.shape.max_line = 4;
  EXPECT_THAT(records_of("T stdout P abc\nT stderr F x\nT stdout P defgh\nT stdout F ij\n"),
              ElementsAre("x", "abcd", "efgh", "ij"));
  EXPECT_THAT(column("partial"), ElementsAre("-", "t", "t", "-"));
}

TEST_F(Shaping, APieceWhoseEndNeverComesDoesNotHoldTheFileBack) {
  options.shape.parse = Parse::cri;
  append("app.log", "T stdout P a\n" + numbered("T stderr F " + std::string(1000, 'x'), 3000));
  start();
  EXPECT_THAT(deliver(), testing::Contains("a").Times(1));
  tend();
  EXPECT_THAT(sent, SizeIs(3001));
  EXPECT_EQ(health.lag_bytes, 0);
}

TEST_F(Shaping, DockerLinesAreUnwrappedAndThenGrouped) {
  options.shape.parse = Parse::docker;
  start_records_with("^[A-Z]");
  EXPECT_THAT(records_of(R"({"log":"Err","stream":"stderr","time":"T1"}
{"log":"Out \u00e9\r\n","stream":"stdout","time":"T2"}
{"log":"OR\n","stream":"stderr","time":"T3"}
{"log":"\tat x\n","stream":"stderr","time":"T4"}
)"),
              ElementsAre("ErrOR\n\tat x", "Out é"));
  EXPECT_THAT(column("time"), ElementsAre("T1", "T2"));
}

}  // namespace
}  // namespace sinkd::file
