#include "connectors/mysql/source/bookmark.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <boost/json/value_to.hpp>
#include <utility>

#include "connectors/formats/binary.hpp"
#include "connectors/formats/unicode.hpp"
#include "connectors/mysql/client/quoting.hpp"
#include "connectors/sql/reading.hpp"

namespace sinkd::mysql {
namespace {

namespace json = boost::json;
using json::value_from;
using json::value_to;

constexpr std::array stage_names{"waiting", "partial", "done"};
constexpr std::array edit_names{"drop",         "rename",       "add",
                                "add_constant", "add_computed", "add_unseen"};

std::string key_of(const TableName& table, std::string_view entry) {
  return table_prefix(sql::full_name_of(table.schema, table.name)) + std::string(entry);
}

std::string text_at(const json::value& value, std::string_view key) {
  return value_to<std::string>(value.at(key));
}

template <typename Enum>
Enum one_of(const auto& names, const json::value& name) {
  const auto place = std::ranges::find(names, std::string_view(name.as_string())) - names.begin();
  std::ignore = names.at(place);
  return static_cast<Enum>(place);
}

json::value stored(const Edit& edit) {
  return {edit_names.at(std::to_underlying(edit.kind)), formats::repaired(edit.column),
          formats::repaired(edit.value)};
}

Edit edit_in(const json::value& it) {
  return {.kind = one_of<Edit::Kind>(edit_names, it.at(0)),
          .column = value_to<std::string>(it.at(1)),
          .value = value_to<std::string>(it.at(2))};
}

Place place_at(const json::value& it) {
  return {.file = text_at(it, "file"), .offset = value_to<std::uint64_t>(it.at("offset"))};
}

/// Any text parses as some set, but only a set's own text reads back.
GtidSet gtids_in(const std::string& text) {
  GtidSet gtids = GtidSet::parse(text);
  if (gtids.text() != text) {
    throw std::invalid_argument(text);
  }
  return gtids;
}

Cursor cursor_in(const json::value& it) {
  Cursor cursor{.stage = one_of<Cursor::Stage>(stage_names, it.at("stage")),
                .rows = value_to<std::uint64_t>(it.at("rows")),
                .order = text_at(it, "order"),
                .repeats = value_to<std::uint64_t>(it.at("repeats"))};
  for (const std::string& digits : value_to<Names>(it.at("last"))) {
    if (!formats::bytes_of_hex("\\x" + digits, cursor.last.emplace_back())) {
      throw std::invalid_argument(digits);
    }
  }
  return cursor;
}

TableRecord record_in(const json::value& it) {
  TableRecord record{.name = {.schema = text_at(it, "schema"), .name = text_at(it, "name")},
                     .last_number = value_to<int>(it.at("last_number")),
                     .key = value_to<std::vector<int>>(it.at("key")),
                     .delivered = value_to<Names>(it.at("delivered")),
                     .shadow_is_fed = it.at("shadow_is_fed").as_bool(),
                     .fate = text_at(it, "fate"),
                     .doubt = text_at(it, "doubt"),
                     .since = place_at(it.at("since"))};
  for (const json::value& column : it.at("columns").as_array()) {
    record.columns.push_back(
        {.name = value_to<std::string>(column.at(0)),
         .number = value_to<int>(column.at(1)),
         .type = value_to<std::string>(column.at(2)),
         .addition = column.at(3).is_null() ? std::nullopt : std::optional(edit_in(column.at(3)))});
  }
  std::ranges::transform(it.at("shadow_edits").as_array(), std::back_inserter(record.shadow_edits),
                         edit_in);
  return record;
}

void read_entry(Bookmark& bookmark, const Progress& progress, const std::string& key,
                const std::string& text) {
  if (key == "server") {
    bookmark.server = text;
  } else if (key == "position") {
    const json::value it = json::parse(text);
    bookmark.position = {.place = place_at(it),
                         .stamp = text_at(it, "stamp"),
                         .gtids = gtids_in(text_at(it, "gtids"))};
    bookmark.passage = {.gtid = text_at(it, "within"),
                        .changes = value_to<decltype(Passage::changes)>(it.at("changes"))};
  } else if (key.ends_with("/reset")) {
    bookmark.resets[key] = text == "present" ? Start::present : Start::beginning;
  } else if (key.ends_with("/record")) {
    TableRecord record = record_in(json::parse(text));
    record.cursor = cursor_in(json::parse(progress.at(key_of(record.name, "cursor"))));
    bookmark.tables.emplace(record.name, record);
  }
}

}  // namespace

void TableRecord::write(Delta& delta) const {
  json::array its_columns;
  for (const ColumnRecord& it : columns) {
    its_columns.push_back(
        {it.name, it.number, it.type, it.addition ? stored(*it.addition) : json::value()});
  }
  json::array edits;
  std::ranges::transform(shadow_edits, std::back_inserter(edits), stored);
  delta[key_of(name, "record")] = serialize(
      json::object{{"schema", name.schema},
                   {"name", name.name},
                   {"columns", its_columns},
                   {"last_number", last_number},
                   {"key", value_from(key)},
                   {"delivered", value_from(delivered)},
                   {"shadow_edits", edits},
                   {"shadow_is_fed", shadow_is_fed},
                   {"fate", fate},
                   {"doubt", doubt},
                   {"since", json::object{{"file", since.file}, {"offset", since.offset}}}});
  write_cursor(delta);
}

void TableRecord::write_cursor(Delta& delta) const {
  Names last;
  std::ranges::transform(cursor.last, std::back_inserter(last), hex);
  delta[key_of(name, "cursor")] =
      serialize(json::object{{"stage", stage_names.at(std::to_underlying(cursor.stage))},
                             {"rows", cursor.rows},
                             {"order", cursor.order},
                             {"last", value_from(last)},
                             {"repeats", cursor.repeats}});
}

void TableRecord::erase(Delta& delta) const {
  delta[key_of(name, "record")] = delta[key_of(name, "cursor")] = std::nullopt;
}

Result<Bookmark> Bookmark::parse(const Progress& progress) {
  const auto version = progress.find("version");
  if (version != progress.end() && version->second != std::to_string(format_version)) {
    return fail(lasting_error(
        fmt::format("the progress has the format version {}, and this sinkd knows only {}",
                    version->second, format_version),
        {"Run the newer sinkd that wrote it."}));
  }
  Bookmark bookmark;
  for (const auto& [key, text] : progress) {
    try {
      read_entry(bookmark, progress, key, text);
    } catch (const std::exception&) {
      return fail(lasting_error(fmt::format("the progress entry '{}' is damaged", key),
                                {"Restore the progress, or begin again with `sinkd reset`."}));
    }
  }
  return bookmark;
}

Delta Bookmark::mark(const Reset& reset) {
  if (reset.table.empty()) {
    return {};
  }
  return {{table_prefix(reset.table) + "reset",
           reset.start == Start::present ? "present" : "beginning"}};
}

bool Bookmark::skips(const TableName& table) const {
  const auto reset = resets.find(key_of(table, "reset"));
  return reset != resets.end() && reset->second == Start::present;
}

void Bookmark::write_head(Delta& delta) const {
  delta["version"] = std::to_string(format_version);
  delta["server"] = server;
  for (const auto& [key, start] : resets) {
    delta[key] = std::nullopt;
  }
}

void Bookmark::write_position(const Position& position, const Passage& passage, Delta& delta) {
  delta["position"] = serialize(json::object{{"file", position.place.file},
                                             {"offset", position.place.offset},
                                             {"stamp", position.stamp},
                                             {"gtids", position.gtids.text()},
                                             {"within", passage.gtid},
                                             {"changes", value_from(passage.changes)}});
}

std::optional<Place> Bookmark::place_in(const Delta& delta) {
  const auto entry = delta.find("position");
  return entry == delta.end() || !entry->second
             ? std::nullopt
             : std::optional(place_at(json::parse(*entry->second)));
}

}  // namespace sinkd::mysql
