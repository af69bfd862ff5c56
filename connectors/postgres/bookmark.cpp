#include "connectors/postgres/bookmark.hpp"

#include <fmt/core.h>

#include <array>

#include "connectors/postgres/copy_text.hpp"
#include "connectors/postgres/errors.hpp"

namespace sinkd::postgres {
namespace {

using std::to_string;

constexpr std::array stage_names{"waiting", "partial", "done"};

Names fields_of(std::optional<Start> start) {
  return start ? Names{*start == Start::beginning ? "beginning" : "present"} : Names();
}

void put(Delta& delta, const std::string& key, const Names& fields) {
  const std::string value = join_fields(fields);
  delta[key] = value.empty() ? std::nullopt : std::optional(value);
}

void put_former(Delta& delta, const Bookmark::Former& former) {
  const Names fields{former.slot, former.publication, former.server.system_id,
                     to_string(former.server.database)};
  put(delta, "former", former.server.system_id.empty() ? Names() : fields);
}

/// One entry's fields, read from left to right. A missing entry has none.
class Fields {
 public:
  Fields(const Progress& progress, const std::string& key, std::string& damaged)
      : key_(key), damaged_(damaged) {
    if (const auto entry = progress.find(key); entry != progress.end()) {
      fields_ = checked(split_fields(entry->second));
    }
  }

  [[nodiscard]] bool more() const { return next_ < fields_.size(); }
  std::string text() { return checked(more() ? std::optional(fields_[next_++]) : std::nullopt); }
  std::string text_if_any() { return more() ? text() : ""; }
  Lsn lsn() { return checked(parse_lsn(text())); }
  template <typename Number>
  Number number() {
    return checked(parse_number<Number>(text()));
  }
  std::size_t one_of(std::span<const char* const> words) {
    const auto found = std::ranges::find(words, text());
    return checked(found == words.end() ? std::nullopt : std::optional(found - words.begin()));
  }
  std::optional<Start> start() {
    constexpr std::array words{"beginning", "present"};
    return more() ? std::optional(static_cast<Start>(one_of(words))) : std::nullopt;
  }
  Names rest() {
    Names rest;
    while (more()) {
      rest.push_back(text());
    }
    return rest;
  }

 private:
  template <typename T>
  T checked(std::optional<T> value) {
    if (!value) {
      damaged_ = key_;
    }
    return std::move(value).value_or(T());
  }

  std::string key_;
  std::string& damaged_;
  Names fields_;
  std::size_t next_ = 0;
};

TableRecord parse_table(const Progress& progress, const std::string& prefix, std::string& damaged) {
  const auto entry = [&](const char* key) { return Fields(progress, prefix + key, damaged); };
  Fields identity = entry("identity");
  Fields cursor = entry("cursor");
  TableRecord record{.oid = identity.number<Oid>(),
                     .schema = identity.text(),
                     .name = identity.text(),
                     .membership = identity.text(),
                     .publication_version = identity.text(),
                     .since = identity.lsn(),
                     .key = entry("key").rest(),
                     .doubt = entry("doubt").text_if_any(),
                     .cursor = {.stage = static_cast<Cursor::Stage>(cursor.one_of(stage_names)),
                                .rows = cursor.number<std::uint64_t>()}};
  if (record.cursor.stage == Cursor::Stage::partial) {
    record.cursor.order = cursor.text();
    record.cursor.repeats = cursor.number<std::uint64_t>();
    record.cursor.last = {cursor.text()};
    std::ranges::move(cursor.rest(), std::back_inserter(record.cursor.last));
  }
  for (Fields columns = entry("columns"); columns.more();) {
    record.columns.push_back(
        {.name = columns.text(), .type = columns.number<Oid>(), .modifier = columns.number<int>()});
  }
  for (Fields leaves = entry("leaves"); leaves.more();) {
    const Oid leaf = leaves.number<Oid>();
    record.leaves[leaf] = leaves.number<Oid>();
  }
  return record;
}

}  // namespace

void TableRecord::write(Delta& delta) const {
  const std::string prefix = table_prefix(full_name());
  Names column_fields;
  for (const Declaration& column : columns) {
    column_fields.insert(column_fields.end(),
                         {column.name, to_string(column.type), to_string(column.modifier)});
  }
  Names leaf_fields;
  for (const auto& [leaf, file] : leaves) {
    leaf_fields.insert(leaf_fields.end(), {to_string(leaf), to_string(file)});
  }
  put(delta, prefix + "identity",
      {to_string(oid), schema, name, membership, publication_version, lsn_text(since)});
  put(delta, prefix + "key", key);
  put(delta, prefix + "columns", column_fields);
  put(delta, prefix + "leaves", leaf_fields);
  put(delta, prefix + "doubt", {doubt});
  write_cursor(delta);
}

void TableRecord::erase(Delta& delta) const {
  Delta entries;
  write(entries);
  for (const auto& [entry, value] : entries) {
    delta[entry] = std::nullopt;
  }
}

void TableRecord::write_cursor(Delta& delta) const {
  Names fields{stage_names.at(std::to_underlying(cursor.stage)), to_string(cursor.rows)};
  if (cursor.stage == Cursor::Stage::partial) {
    fields.insert(fields.end(), {cursor.order, to_string(cursor.repeats)});
    fields.insert(fields.end(), cursor.last.begin(), cursor.last.end());
  }
  put(delta, table_prefix(full_name()) + "cursor", fields);
}

Result<Bookmark> Bookmark::parse(const Progress& progress) {
  std::string damaged;
  const auto entry = [&](const std::string& key) { return Fields(progress, key, damaged); };
  if (Fields version = entry("version"); version.more() && version.number<int>() > format_version) {
    return fail(lasting_error(
        fmt::format("the progress has format version {}, and this release reads up to version {}",
                    progress.at("version"), format_version),
        {"Run the newer release of sinkd that wrote it."}));
  }
  Bookmark bookmark{.reset = entry("reset").start(),
                    .begun = entry("begun").start(),
                    .own_slot = entry("own_slot").text_if_any(),
                    .own_publication = entry("own_publication").text_if_any(),
                    .restored = entry("restored").text_if_any()};
  if (Fields former = entry("former"); former.more()) {
    bookmark.former = {.slot = former.text(),
                       .publication = former.text(),
                       .server = {.system_id = former.text(), .database = former.number<Oid>()}};
  }
  if (Fields position = entry("position"); position.more()) {
    bookmark.position = {.lsn = position.lsn(), .changes = position.number<std::uint64_t>()};
    Fields server = entry("server");
    bookmark.server = {.system_id = server.text(),
                       .timeline = server.number<std::uint32_t>(),
                       .database = server.number<Oid>()};
    bookmark.publication = server.number<Oid>();
  }
  if (Fields server = entry("loaded_from"); server.more()) {
    bookmark.loaded_from = {.system_id = server.text(), .database = server.number<Oid>()};
  }
  for (const auto& [key, value] : progress) {
    const std::string prefix = key.substr(0, key.rfind('/') + 1);
    if (key.ends_with("/identity")) {
      const TableRecord record = parse_table(progress, prefix, damaged);
      bookmark.tables.emplace(record.full_name(), record);
    } else if (key.ends_with("/reset")) {
      bookmark.table_resets.emplace(prefix, entry(key).start().value_or(Start::beginning));
    }
  }
  if (!damaged.empty()) {
    return fail(lasting_error(fmt::format("the entry '{}' of the progress is damaged", damaged),
                              {"`sinkd reset` starts the job over."}));
  }
  return bookmark;
}

Delta Bookmark::mark(const Reset& reset, const Progress& former) {
  Delta delta;
  if (const Result<Bookmark> old = parse(former); old && reset.table.empty()) {
    put_former(delta, old->position ? Former{old->own_slot, old->own_publication, old->server}
                                    : old->former);
  }
  put(delta, (reset.table.empty() ? "" : table_prefix(reset.table)) + "reset",
      fields_of(reset.start));
  return delta;
}

void Bookmark::write(Delta& delta) const {
  put(delta, "version", {to_string(format_version)});
  put(delta, "reset", fields_of(reset));
  put_former(delta, former);
  put(delta, "begun", fields_of(begun));
  put(delta, "own_slot", {own_slot});
  put(delta, "own_publication", {own_publication});
  put(delta, "restored", {restored});
  if (loaded_from) {
    put(delta, "loaded_from", {loaded_from->system_id, to_string(loaded_from->database)});
  }
  if (position) {
    write_position(*position, delta);
    put(delta, "server",
        {server.system_id, to_string(server.timeline), to_string(server.database),
         to_string(publication)});
  }
}

void Bookmark::write_position(Position position, Delta& delta) {
  put(delta, "position", {lsn_text(position.lsn), to_string(position.changes)});
}

std::optional<Lsn> Bookmark::lsn_in(const Delta& delta) {
  const auto entry = delta.find("position");
  if (entry == delta.end() || !entry->second) {
    return std::nullopt;
  }
  return parse_lsn(entry->second->substr(0, entry->second->find('\t')));
}

void Bookmark::forget_table_reset(const std::string& prefix, Delta& delta) {
  delta[prefix + "reset"] = std::nullopt;
}

}  // namespace sinkd::postgres
