#include <gtest/gtest.h>

#include <fstream>
#include <limits>
#include <random>

#include "connectors/formats/binary.hpp"
#include "connectors/mysql/binlog/group.hpp"
#include "connectors/mysql/binlog/row_image.hpp"
#include "connectors/mysql/values/conversion.hpp"

namespace sinkd::mysql {
namespace {

/// The events of a file that a server wrote without checksums, one a line in hexadecimal. Its one
/// table has a column of each type.
Names events_of(const std::string& server) {
  std::ifstream file("tests/unit/mysql/" + server + "-binlog.txt");
  Names events;
  for (std::string line; std::getline(file, line);) {
    formats::bytes_of_hex("\\x" + line, events.emplace_back());
  }
  return events;
}

/// How many row images the group has; nothing if it is damaged.
std::optional<int> images_in(Group& group, bool is_mariadb) {
  int images = 0;
  TableMap map;
  while (!group.events.ended()) {
    // A copy of just this size, so that the sanitizer sees a read past its end.
    const std::string_view stored = group.events.next().value();
    const std::vector<char> event(stored.begin(), stored.end());
    Bytes body({event.data(), event.size()});
    const EventType type{body.byte()};
    if (type == EventType::table_map) {
      map = TableMap::parse(body.rest(), is_mariadb).value_or(TableMap());
    } else if (type == EventType::insert || type == EventType::insert_v1) {
      body.take(TableMap::id_size + (type == EventType::insert ? 4 : 2));
      body.take((body.packed() + 7) / 8);
      for (RowImage image; !body.ended() && !map.columns.empty(); ++images) {
        image.read(body, map.columns);
      }
      if (body.broken() || map.columns.empty()) {
        return std::nullopt;
      }
    }
  }
  return images;
}

std::optional<int> images_in(const Names& events, bool is_mariadb) {
  Grouper grouper({.place = {.file = "binlog"}}, [](auto, auto) { return true; }, "");
  int images = 0;
  for (const std::string& event : events) {
    if (!grouper.take(event)) {
      return std::nullopt;
    }
    if (grouper.has_ended()) {
      const std::optional<int> more = images_in(grouper.group(), is_mariadb);
      if (!more) {
        return std::nullopt;
      }
      images += *more;
      grouper.pass();
    }
  }
  return images;
}

/// With the size in its header made to agree.
void cut_short(std::string& event, std::size_t size) {
  std::string digits;
  append_little(digits, size, 4);
  event.replace(9, 4, digits).resize(size);
}

class DamagedBinlog : public testing::TestWithParam<std::string> {
 protected:
  const Names whole = events_of(GetParam());
  const bool is_mariadb = GetParam() == "mariadb";
};

TEST_P(DamagedBinlog, AnEventThatIsCutShortIsAnErrorOrLosesNoRowUnseen) {
  ASSERT_EQ(images_in(whole, is_mariadb), 2);
  for (std::size_t index = 1; index < whole.size(); ++index) {
    for (std::size_t size = 0; size < whole[index].size(); size += 1 + size / 50) {
      Names events = whole;
      events[index].resize(size);
      EXPECT_EQ(images_in(events, is_mariadb), std::nullopt) << index << " at " << size;

      events = whole;
      cut_short(events[index], size);
      EXPECT_LE(images_in(events, is_mariadb), 2);
    }
  }
}

TEST_P(DamagedBinlog, NoWrongByteLeadsOutsideItsEvent) {
  std::mt19937 random(1);
  int noticed = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    Names events = whole;
    std::string& event = events[random() % events.size()];
    event[random() % event.size()] = static_cast<char>(random());
    noticed += images_in(events, is_mariadb) ? 0 : 1;
  }
  EXPECT_GT(noticed, 100);
}

INSTANTIATE_TEST_SUITE_P(Servers, DamagedBinlog, testing::Values("mariadb", "mysql"));

TEST(CompressedTransaction, OneInsideAnotherIsRefused) {
  const auto unpacks = [](EventType inner) {
    std::string event(Event::header_size, '\0');
    event[4] = static_cast<char>(inner);
    cut_short(event, event.size());
    const std::string uncompressed{1, 1, Event::header_size, 2, 1, 1, 0};
    return unpack_payload(uncompressed + event, [](const Event&) { return Result<>(); });
  };
  EXPECT_TRUE(unpacks(EventType::xid));
  EXPECT_FALSE(unpacks(EventType::payload));
}

TEST(LoggedDouble, ThatNoStatementCouldStoreIsStillSpeltOut) {
  std::string text;
  append_double(text, std::numeric_limits<double>::quiet_NaN());
  append_double(text, -std::numeric_limits<double>::infinity());
  EXPECT_EQ(text, "NaN-Infinity");
}

}  // namespace
}  // namespace sinkd::mysql
