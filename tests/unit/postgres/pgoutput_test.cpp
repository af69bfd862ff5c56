#include "connectors/postgres/pgoutput.hpp"

#include <gmock/gmock.h>

#include "tests/unit/postgres/messages.hpp"

namespace sinkd::postgres {
namespace {

using testing::ElementsAre;

Fields fields_of(Tuple decoded) {
  Fields fields;
  for (const Field& field : decoded) {
    fields.push_back("nut"[std::to_underlying(field.kind)] + std::string(field.text));
  }
  return fields;
}

class Pgoutput : public testing::Test {
 protected:
  template <typename Kind>
  Kind decode(std::string message) {
    bytes = std::move(message);
    return std::get<Kind>(decoder.decode(bytes).value());
  }

  std::string bytes;
  Decoder decoder;
  std::mt19937 random{1};
};

TEST_F(Pgoutput, ATransactionHasItsCommitsPlaceAndAUnixTime) {
  const auto begin =
      decode<Begin>(data("B" + number(0x1'0000'0002, 8) + number(5, 8) + number(9, 4)));
  EXPECT_EQ(lsn_text(begin.commit), "1/2");
  EXPECT_EQ(begin.unix_microseconds, 946'684'800'000'005);
  EXPECT_EQ(begin.xid, 9U);
  EXPECT_EQ(decode<Commit>(data("C\0"s + number(9, 8) + number(10, 8) + number(1, 8))).end, 10U);
}

TEST_F(Pgoutput, ARelationListsItsColumnsAndWhichIdentifyARow) {
  const auto orders = decode<Relation>(relation);
  EXPECT_THAT(orders.columns,
              ElementsAre(Declaration{"id", 20, -1}, Declaration{"total", 1700, 786438}));
  EXPECT_THAT(orders.in_identity, ElementsAre(true, false));
  EXPECT_FALSE(orders.full_identity);
}

TEST_F(Pgoutput, AnUnchangedValueComesFromTheOldRowButNeverAsNull) {
  const auto change = decode<Change>(
      data("U" + number(7, 4) + "K" + tuple({"tbig", "n"}) + "N" + tuple({"u", "u"})));
  EXPECT_THAT(fields_of(change.after), ElementsAre("tbig", "u"));
}

TEST_F(Pgoutput, AnyChangeReadsBackAsItWasWritten) {
  for (Lsn lsn = 0; lsn < 3000; ++lsn) {
    const Op op = std::array{Op::insert, Op::update, Op::remove}.at(lsn % 3);
    const bool has_old = op == Op::remove || (op == Op::update && random() % 2 == 0);
    const Fields before = has_old ? random_fields(random, "ttn") : Fields();
    const Fields after =
        op == Op::remove ? Fields() : random_fields(random, has_old ? "tn" : "tnu");
    const auto change =
        decode<Change>(data("IUD"[lsn % 3] + number(7, 4) + (has_old ? "O" + tuple(before) : "") +
                                (after.empty() ? "" : "N" + tuple(after)),
                            lsn));
    ASSERT_EQ(std::tuple(change.op, change.table, change.lsn), std::tuple(op, Oid{7}, lsn));
    ASSERT_EQ(fields_of(change.before), before);
    ASSERT_EQ(fields_of(change.after), after);
  }
}

TEST_F(Pgoutput, AMessageThatIsCutAnywhereOrTooLongIsAnError) {
  for (int round = 0; round < 20; ++round) {
    for (const std::string& message : one_of_each(random)) {
      ASSERT_TRUE(decoder.decode(message));
      ASSERT_FALSE(decoder.decode(message + 'x'));
      for (std::size_t length = 0; length < message.size(); ++length) {
        // A buffer of that very size, so that the sanitizer sees any read past it.
        const std::vector<char> cut(message.data(), message.data() + length);
        ASSERT_FALSE(decoder.decode({cut.data(), cut.size()})) << message[25] << " at " << length;
      }
    }
  }
}

TEST_F(Pgoutput, ADamagedMessageIsAnErrorOrStaysWithinItsBytes) {
  for (int round = 0; round < 500; ++round) {
    for (std::string& message : one_of_each(random)) {
      message[random() % message.size()] = static_cast<char>(random());
      const Result<Message> decoded = decoder.decode(message);
      const auto* change = decoded ? std::get_if<Change>(&*decoded) : nullptr;
      for (const Field& field : change != nullptr ? change->after : Tuple()) {
        ASSERT_TRUE(message.contains(field.text));
      }
    }
  }
}

TEST_F(Pgoutput, AHugeCountWithNothingBehindItIsRefusedAtOnce) {
  EXPECT_FALSE(decoder.decode(data("T" + number(0xffffffff, 4) + '\0')));
  EXPECT_FALSE(
      decoder.decode(data("I" + number(7, 4) + "N" + number(1, 2) + "t" + number(0xffffffff, 4))));
}

TEST(StatusMessage, ReportsOnlyWhatIsDurableAsFlushed) {
  const WallTime second_after_2000{Duration(946'684'801'000)};
  EXPECT_EQ(status_message(9, 5, true, second_after_2000),
            "r" + number(9, 8) + number(5, 8) + number(5, 8) + number(1'000'000, 8) + '\1');
}

}  // namespace
}  // namespace sinkd::postgres
