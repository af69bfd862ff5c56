// A binlog, one event a piece, from its framing to the text of each value.

#include <zlib.h>
#include <zstd.h>

#include "connectors/formats/binary.hpp"
#include "connectors/mysql/binlog/group.hpp"
#include "connectors/mysql/binlog/row_image.hpp"
#include "connectors/mysql/values/conversion.hpp"
#include "tests/fuzz/target.hpp"

namespace sinkd::fuzz::binlog {
namespace {

using namespace mysql;
using namespace std::string_literals;
using enum EventType;

constexpr std::size_t type_offset = 4;
constexpr std::size_t size_offset = 9;

std::string little(std::uint64_t number, int bytes) {
  std::string digits;
  append_little(digits, number, bytes);
  return digits;
}

/// With the size in its header made to agree, or hardly any change would get further.
std::string with_its_size(std::string_view event) {
  return event.size() < Event::header_size
             ? std::string(event)
             : std::string(event).replace(size_offset, 4, little(event.size(), 4));
}

/// Adds what `Layout` learns from the server, here by the column's name.
void complete(LoggedColumn& column) {
  constexpr std::uint64_t binary_collation = 63;
  Declaration& it = column.declaration;
  if (it.kind == Kind::text && column.collation_id == binary_collation) {
    it.kind = Kind::binary;
  }
  it.refine(Declaration::parse(it.name, it.name));
}

bool read_rows(EventType type, Bytes body, const TableMap& map) {
  body.take(TableMap::id_size + 2);
  body.take(type >= insert ? body.little(2) - 2 : 0);
  const std::uint64_t count = body.packed();
  body.take((count + 7) / 8 * (type == update || type == update_v1 ? 2 : 1));
  if (count != map.columns.size() || count == 0) {
    return false;
  }
  for (RowImage image; !body.ended();) {
    const std::size_t left = body.rest().size();
    const Tuple row = image.read(body, map.columns);
    require(body.rest().size() < left && row.size() == count, "a row takes bytes, and is whole");
    for (std::size_t place = 0; place < count && !body.broken(); ++place) {
      const Declaration& column = map.columns[place].declaration;
      if (std::string text; row[place]) {
        append_converted(text, Piece(*row[place]).view(), column, column.column({}).type);
      }
    }
  }
  return !body.broken();
}

/// Takes a group apart as the `Player` does, which needs a server.
bool play(Group& group) {
  TableMap map;
  while (!group.events.ended()) {
    const Piece event(group.events.next().value());
    Bytes body(event.view());
    const EventType type{body.byte()};
    if (type == table_map) {
      map = TableMap::parse(body.rest(), group.gtid.is_mariadb).value_or(TableMap());
      std::ranges::for_each(map.columns, complete);
    } else if (type == query || type == compressed_query || type == load_query) {
      const std::uint8_t flags = body.byte();
      const Statement statement = Statement::parse(
          LoggedQuery::read({.type = type, .flags = flags, .body = body.rest()}).value());
      require(statement.kind != Statement::Kind::truncate || !statement.tables.empty(),
              "a TRUNCATE names a table");
    } else if (!read_rows(type, body, map)) {
      return false;
    }
  }
  return true;
}

bool run(std::string_view input) {
  Grouper grouper(
      {.place = {.file = "binlog"}}, [](auto, auto table) { return table != "unwanted"; },
      scratch_folder());
  for (const Piece& event : pieces_in(input)) {
    if (!grouper.take(Piece(with_its_size(event.view())).view())) {
      return false;
    }
    if (grouper.has_ended()) {
      if (!play(grouper.group())) {
        return false;
      }
      grouper.pass();
    }
  }
  return !grouper.in_group() && !grouper.position().text().empty();
}

std::string event_of(EventType type, const std::string& body) {
  std::string header(Event::header_size, '\0');
  header[type_offset] = static_cast<char>(type);
  return with_its_size(header + body);
}

std::string query_of(const std::string& text, EventType type = query) {
  const std::string status = "\1"s + little(0, 8) + "\6\3std\4" + little(45, 6);
  return event_of(type,
                  little(0, 8) + "\2\0\0"s + little(status.size(), 2) + status + "db\0"s + text);
}

std::string deflated(const std::string& bytes) {
  std::string packed(compressBound(bytes.size()), '\0');
  uLongf size = packed.size();
  compress(reinterpret_cast<Bytef*>(packed.data()), &size,
           reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  return "\x81" + little(bytes.size(), 1) + packed.substr(0, size);
}

std::string payload_of(const std::string& events, bool compressed) {
  std::string bytes = events;
  if (compressed) {
    bytes.resize(ZSTD_compressBound(events.size()));
    bytes.resize(ZSTD_compress(bytes.data(), bytes.size(), events.data(), events.size(), 1));
  }
  return event_of(payload, "\1\3\xFC" + little(bytes.size(), 2) + "\2\1" +
                               little(compressed ? 0 : 1, 1) + "\3\3\xFC" +
                               little(events.size(), 2) + '\0' + bytes);
}

/// The first transaction that a server wrote for the unit tests. It has a column of each type.
std::string recorded(const std::string& server) {
  constexpr EventType statement_text{160};
  Inputs events;
  for (const std::string& line :
       lines_in(contents_of("tests/unit/mysql/" + server + "-binlog.txt"))) {
    std::string event;
    formats::bytes_of_hex("\\x" + line, event);
    if (EventType(event[type_offset]) != statement_text) {
      events.push_back(event);
    }
    if (EventType(event[type_offset]) == xid) {
      break;
    }
  }
  return input_of(events);
}

/// The map of a table with one column, and a row of it.
Inputs one_value(char type, const std::string& meta, const std::string& name,
                 const std::string& value, bool compressed = false) {
  const std::string id = little(1, TableMap::id_size + 2);
  const std::string details =
      "\2\1\x3F\4" + little(name.size() + 1, 1) + little(name.size(), 1) + name + "\x09\2\0\0"s;
  const std::string row = '\0' + value;
  return {event_of(table_map,
                   id + "\2db\0\1t\0\1"s + type + little(meta.size(), 1) + meta + '\1' + details),
          event_of(compressed ? compressed_insert_v1 : insert_v1,
                   id + "\1\1" + (compressed ? deflated(row) : row))};
}

Inputs seeds() {
  const std::string opening = event_of(gtid, std::string(56, '\1'));
  const std::string begin = query_of("BEGIN");
  const std::string end = event_of(xid, little(1, 8));
  const auto transaction = [&](const Inputs& events) {
    return input_of({opening, begin, input_of(events), end});
  };
  const auto json = [&](const std::string& value) {
    return transaction(one_value('\xF5', "\1", "json", little(value.size(), 1) + value));
  };
  const Inputs number = one_value(3, "", "int(11) unsigned", little(7, 4));
  Inputs inputs{
      recorded("mariadb"),
      recorded("mysql"),
      json("\0\1\0\x19\0\x0B\0\1\0\2\x0C\0k\2\0\x0D\0\4\1\0\x0C\x0A\0\2z\n"s),
      json("\x0F\xF6\4\4\2\x8C\x22"),
      json("\x0F\x0C\x08" + little(0x19BA'D759'4E00'0001, 8)),
      transaction(one_value('\xFE', "\xFE\x10", "uuid", "\2\1\2")),
      transaction(one_value('\xFE', "\xFE\x10", "inet6", "\2\1\2")),
      transaction(one_value('\xF2', "\1", "vector(1)", "\4" + little(0x3F80'0000, 4))),
      transaction(one_value(3, "", "enum('a','b''c')", little(7, 4), true)),
      input_of({opening, payload_of(begin + number[0] + number[1] + end, false)}),
      input_of({opening, payload_of(begin + number[0] + number[1] + end, true)}),
      transaction({query_of("SAVEPOINT `a`"), number[0], number[1], query_of("ROLLBACK TO `a`")}),
      input_of({opening, query_of("XA START X'61',X'',1"), number[0], number[1],
                query_of("XA END X'61',X'',1"), event_of(xa_prepare, little(0, 1)), opening,
                query_of("XA COMMIT X'61',X'',1")}),
      input_of({event_of(rotate, little(4, 8) + "binlog.2"), event_of(heartbeat, "binlog.2"),
                event_of(tagged_gtid, "\2\0\0\0\0\2"s + std::string(16, '\2') + "\4\4\6\2t\x0C\2"),
                query_of(deflated("TRUNCATE t"), compressed_query)})};
  for (const char* const statement : {
           "/*!50100 SET STATEMENT a = 1 FOR*/ TRUNCATE TABLE db . `t` -- a\n # b",
           "DROP TABLE IF EXISTS `a``b`, x.c",
           "DROP DATABASE IF EXISTS x",
           "RENAME TABLE a TO b, c WAIT 1 TO x.a",
           "CREATE OR REPLACE TABLE t (a int) SELECT 1",
           "CREATE DEFINER=`a`@`b` TRIGGER pt_osc_db_t_ins AFTER INSERT ON t FOR EACH ROW SET @a=1",
           "ALTER IGNORE TABLE t EXCHANGE PARTITION p WITH TABLE u, ADD UNIQUE (a), RENAME AS b",
           ("ALTER TABLE t ADD (a decimal(5,2) DEFAULT -1.5, b enum('x,y') NOT NULL DEFAULT "
            "'it''s'), "
            "ADD d timestamp DEFAULT now(), DROP e, CHANGE f g int, RENAME COLUMN h TO i"),
           R"(UPDATE t SET a = "b\"")",
       }) {
    inputs.push_back(input_of({opening, query_of(statement)}));
  }
  return inputs;
}

const Registration registration({.name = "binlog", .run = run, .seeds = seeds});

}  // namespace
}  // namespace sinkd::fuzz::binlog
