// A log. Its first bytes choose the sink's settings, and how the file grows.

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "connectors/file/assembler.hpp"
#include "tests/fuzz/target.hpp"

namespace sinkd::fuzz::lines {
namespace {

using namespace file;
using namespace std::string_literals;

constexpr std::size_t settings_size = 4;
constexpr std::size_t smallest_max_line = 4;
/// A runtime's line is longer than what it wraps.
constexpr std::size_t container_overhead = 100;

struct Pace {
  std::size_t bytes_a_write = 0;
  std::size_t rows_a_batch = 0;
};

struct Sent {
  std::uint64_t offset = 0;
  std::string text;
  bool partial = false;
  bool document = false;

  bool operator==(const Sent&) const = default;
};

/// By the container's stream, since only each one's own order is kept.
using Records = std::map<std::string, std::vector<Sent>>;

void collect(const Batch& batch, const Shape& shape, Records& records) {
  static const std::vector<Column> columns = columns_of({.parse = Parse::cri});
  for (const Row& row : batch.rows) {
    const auto cell = [&](std::string_view name) {
      const auto place = std::ranges::find(columns, name, &Column::name) - columns.begin();
      const Cell it = batch.cells.at(row.after + place);
      return std::string(it.has_value() ? batch.text(it) : "");
    };
    const std::string text = cell("message");
    require(row.document ? is_utf8(text) && text.starts_with('{') && text.ends_with('}')
                         : text.size() <= shape.max_line,
            "a record is a JSON object, or else within max_line");
    std::vector<Sent>& sent = records[shape.from_containers() ? cell("stream") : ""];
    require(sent.empty() || sent.back().offset < row.position, "no offset is repeated");
    sent.push_back({.offset = row.position,
                    .text = text,
                    .partial = cell("partial") == "t",
                    .document = row.document});
  }
}

/// What `Turn` does with a file, without the file. Only the position lasts from turn to turn.
void take_turn(std::string_view written, Beyond beyond, const Shape& shape, Position& position,
               RowWriter& rows) {
  const bool joins = shape.multiline || shape.from_containers();
  if (!joins) {
    const std::span<char> lent = rows.lend(written.size());
    std::ranges::copy(written, lent.begin());
    written = {lent.data(), lent.size()};
  }
  const std::uint32_t origin = rows.add_origin("id");
  Assembler assembler(shape, rows);
  LineSplitter splitter({.bytes = written}, position,
                        shape.max_line + (shape.from_containers() ? container_overhead : 0),
                        beyond);
  for (std::optional<Line> line; !rows.full() && (line = splitter.next());) {
    if (joins) {
      assembler.add(*line, position, origin);
    } else {
      rows.add_lent({.text = line->text,
                     .offset = line->offset,
                     .origin = origin,
                     .continued = line->continued,
                     .partial = line->partial});
    }
  }
  position.offset = splitter.offset();
  position.mid_line = splitter.mid_line();
  if (beyond == Beyond::nothing) {
    assembler.end_all();
  }
  assembler.finish();
  for (std::uint64_t& ahead : position.ahead) {
    ahead = ahead > position.offset ? ahead : 0;
  }
}

Records read_log(std::string_view log, const Shape& shape, Pace pace) {
  const std::string node = "node";
  Records records;
  Position position;
  for (std::size_t size = pace.bytes_a_write;; size += pace.bytes_a_write) {
    const bool finished = size >= log.size();
    Batch batch;
    RowWriter rows(batch, {.max_rows = pace.rows_a_batch, .max_bytes = 1 << 20}, shape, node);
    rows.begin_log("/app.log");
    take_turn(Piece(log.substr(0, size)).view(), finished ? Beyond::nothing : Beyond::nothing_yet,
              shape, position, rows);
    rows.end_log();
    require(batch.rows.size() <= pace.rows_a_batch, "a batch has no more rows than were wanted");
    collect(batch, shape, records);
    if (finished && !rows.full()) {
      require(position.offset == log.size(), "a finished log is read to its end");
      return records;
    }
  }
}

bool run(std::string_view input) {
  static const auto unindented = std::make_shared<const RE2>(R"(^\S)", RE2::Latin1);
  if (input.size() < settings_size) {
    return false;
  }
  const auto setting = [&](int at) -> std::size_t { return static_cast<std::uint8_t>(input[at]); };
  const Shape shape{
      .parse = static_cast<Parse>(setting(0) % 4),
      .multiline = (setting(0) & 4) != 0 ? std::optional(Multiline{unindented}) : std::nullopt,
      .max_line = smallest_max_line + setting(1),
      .fields = {{"level", "{host}"}}};
  const std::string_view log = input.substr(settings_size);
  const Records whole =
      read_log(log, shape, {.bytes_a_write = log.size(), .rows_a_batch = log.size() + 1});
  // Few enough turns that a long log is not slow.
  const Pace pace{.bytes_a_write = 1 + setting(2) + log.size() / 64,
                  .rows_a_batch = 1 + setting(3) + log.size() / 256};
  require(read_log(log, shape, pace) == whole,
          "the records are the same however a log is written and batched");
  return !whole.empty() && (!shape.from_containers() || whole.contains("stdout"));
}

Inputs seeds() {
  const std::map<Parse, std::string> logs{
      {Parse::none, "\uFEFFone\r\n\n at two\n\0\0a line é😀 that is cut in pieces\nlast"s},
      {Parse::json,
       " {\"level\":1e999,\"a\":[\"\\u00e9\"]}\n{\"b\":\"\xE2\x82\"}\n{\"c\":\n 2}\n[]\n"},
      {Parse::cri,
       "2026T stdout P one \n2026T stderr F an error\n2026T stderr F  at its place\n"
       "2026T stdout F:x and the rest of a long line\nstray\n2026T stdout P cut"},
      {Parse::docker,
       "{\"log\":\"one \",\"stream\":\"stdout\",\"time\":\"T\"}\n"
       "{\"log\":\" \xFF\\r\\n\",\"stream\":\"stderr\",\"time\":\"T\"}\n"
       "{\"log\":\"and the rest of a long line\\n\",\"stream\":\"stdout\",\"time\":\"T\"}\n"}};
  Inputs inputs;
  for (const auto& [parse, log] : logs) {
    for (const int multiline : {0, 4}) {
      const char max_line = parse == Parse::json ? 40 : 16;
      inputs.push_back(
          std::string{static_cast<char>(std::to_underlying(parse) | multiline), max_line, 9, 0} +
          log);
    }
  }
  return inputs;
}

const Registration registration({.name = "lines", .run = run, .seeds = seeds});

}  // namespace
}  // namespace sinkd::fuzz::lines
