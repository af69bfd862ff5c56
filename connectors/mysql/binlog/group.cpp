#include "connectors/mysql/binlog/group.hpp"

#include "connectors/mysql/binlog/bytes.hpp"
#include "connectors/mysql/binlog/table_map.hpp"
#include "connectors/sql/writing.hpp"

namespace sinkd::mysql {
namespace {

bool opens_a_group(EventType type) {
  using enum EventType;
  return type == gtid || type == anonymous_gtid || type == tagged_gtid || type == mariadb_gtid;
}

bool has_compressed_rows(EventType type) {
  return type >= EventType::compressed_insert_v1 && type <= EventType::compressed_delete;
}

bool has_rows(EventType type) {
  using enum EventType;
  return (type >= insert_v1 && type <= delete_v1) || (type >= insert && type <= remove) ||
         type == partial_update || has_compressed_rows(type);
}

EventType uncompressed(EventType type) {
  using enum EventType;
  constexpr std::array plain{insert_v1, update_v1, delete_v1, insert, update, remove};
  return plain.at(std::to_underlying(type) - std::to_underlying(compressed_insert_v1));
}

}  // namespace

Grouper::Grouper(Position from, Filter wanted, std::filesystem::path scratch_dir)
    : position_(std::move(from)),
      wanted_(std::move(wanted)),
      scratch_dir_(std::move(scratch_dir)),
      group_{.events = new_tape()} {}

sql::Tape Grouper::new_tape() const {
  return {scratch_dir_, "a transaction", "That folder needs room for the largest transaction."};
}

Result<> Grouper::take(std::string_view bytes) {
  const bool is_format = bytes.size() > 4 && EventType(bytes[4]) == EventType::format;
  const Result<Event> event = Event::parse(bytes, has_checksums_ && !is_format);
  if (!event) {
    return fail(event.error());
  }
  if (event->type == EventType::heartbeat) {
    take_heartbeat(*event);
    return {};
  }
  if (event->type == EventType::rotate) {
    Bytes body(event->body);
    at_.offset = body.little(8);
    at_.file = body.rest();
    return {};
  }
  // Some events are not sent, and a file can outgrow the 32 bits that tell of its offsets.
  if (event->end != 0) {
    at_.offset += static_cast<std::uint32_t>(event->end - at_.offset);
  }
  Result<> taken;
  if (is_format) {
    taken = take_format(*event, bytes);
  } else if (opens_a_group(event->type)) {
    taken = open_group(*event, at_.offset - event->size);
  } else if (!event->is_aside()) {
    taken = take_member(*event);
  }
  if (taken && state_ == State::between && !position_.place.file.empty()) {
    position_.place = at_;
  }
  return taken;
}

/// It comes first in each file, and is also sent if the reading begins further on.
Result<> Grouper::take_format(const Event& event, std::string_view bytes) {
  constexpr std::size_t algorithm_from_end = 5;
  has_checksums_ = bytes[bytes.size() - algorithm_from_end] == 1;
  stamp_ = fmt::format("{}@{}", event.server_id, event.seconds);
  if (!std::exchange(began_, true) && !position_.stamp.empty() && position_.stamp != stamp_) {
    return fail(lasting_error(fmt::format(
        "this is another server, or its binlog was reset: its {} is not the one that was read",
        at_.file)));
  }
  // A server that crashed may have left a transaction without its end, and has rolled that back.
  state_ = State::between;
  has_news_ = true;
  position_.stamp = position_.place.file.empty() ? "" : stamp_;
  return {};
}

void Grouper::take_heartbeat(const Event& event) {
  const Place sent{.file = std::string(event.body), .offset = event.end};
  const bool is_seeking = position_.place.file.empty();
  if (state_ == State::between && sent.file == at_.file && sent >= at_ &&
      (!is_seeking || sent >= head_)) {
    position_.place = at_ = sent;
    position_.stamp = stamp_;
  }
}

Result<> Grouper::open_group(const Event& event, std::uint64_t start) {
  Result<Gtid> gtid = Gtid::read(event);
  if (!gtid) {
    return fail(gtid.error());
  }
  group_.start.file = at_.file;
  group_.start.offset = start;
  group_.gtid = std::move(*gtid);
  group_.server_id = event.server_id;
  group_.events.clear();
  group_.missing_xa.clear();
  position_.place = group_.start;
  position_.stamp = stamp_;
  state_ = group_.gtid.begins ? State::in_transaction : State::opened;
  is_progress_ = false;
  mapped_.clear();
  savepoints_.clear();
  return {};
}

void Grouper::pass() {
  position_.place = at_;
  position_.gtids.add(group_.gtid);
  has_news_ = has_news_ || !is_progress_;
  state_ = State::between;
  group_.events.clear();
}

Result<> Grouper::take_member(const Event& event) {
  using enum EventType;
  if (event.type == incident) {
    return fail(
        lasting_error("the server has noted an incident: changes may be missing from the binlog"));
  }
  if (state_ == State::between || state_ == State::ended) {
    return fail(lasting_error(fmt::format("an event of the type {} is outside any transaction",
                                          std::to_underlying(event.type))));
  }
  switch (event.type) {
    case table_map:
      return take_table_map(event);
    case query:
    case compressed_query:
    case load_query:
      return take_query(event);
    case payload:
      return unpack_payload(event.body, [this](const Event& inner) {
        return inner.is_aside() ? Result<>() : take_member(inner);
      });
    case xa_prepare:
      if (const bool commits = Bytes(event.body).byte() != 0; !commits) {
        prepared_.insert_or_assign(xid_, std::exchange(group_.events, new_tape()));
      }
      [[fallthrough]];
    case xid:
      state_ = State::ended;
      return {};
    default:
      if (has_rows(event.type)) {
        return take_rows(event);
      }
      return fail(lasting_error(fmt::format("an event has the type {}, which sinkd does not know",
                                            std::to_underlying(event.type))));
  }
}

Result<> Grouper::take_table_map(const Event& event) {
  const auto name = TableMap::name_in(event.body);
  if (!name) {
    return fail(name.error());
  }
  const std::pair entry(Bytes(event.body).little(TableMap::id_size),
                        wanted_(name->first, name->second));
  std::erase_if(mapped_, [&](const auto& it) { return it.first == entry.first; });
  mapped_.push_back(entry);
  is_progress_ = is_progress_ || name->second == sql::progress_table_name;
  return entry.second ? keep(event.type, event.body) : Result<>();
}

Result<> Grouper::take_rows(const Event& event) {
  Bytes body(event.body);
  const std::uint64_t id = body.little(TableMap::id_size);
  const auto table = std::ranges::find(mapped_, id, &std::pair<std::uint64_t, bool>::first);
  if (table == mapped_.end()) {
    return fail(lasting_error("rows come without their table map"));
  }
  if (!table->second || !has_compressed_rows(event.type)) {
    return table->second ? keep(event.type, event.body) : Result<>();
  }
  const EventType type = uncompressed(event.type);
  body.take(2);
  body.take(type >= EventType::insert ? body.little(2) - 2 : 0);
  const bool has_two_images = type == EventType::update || type == EventType::update_v1;
  body.take((body.packed() + 7) / 8 * (has_two_images ? 2 : 1));
  const Result<std::string> rows = inflate(body.rest());
  return rows ? keep(type, event.body.substr(0, event.body.size() - body.rest().size()), *rows)
              : fail(rows.error());
}

Result<> Grouper::take_query(const Event& event) {
  using enum Statement::Kind;
  const Result<LoggedQuery> query = LoggedQuery::read(event);
  if (!query) {
    return fail(query.error());
  }
  const Statement statement = Statement::parse(*query);
  const Statement::Kind kind = statement.kind;
  if (kind == begin) {
    state_ = State::in_transaction;
  } else if (kind == savepoint) {
    savepoints_[statement.name] = group_.events.size();
  } else if (kind == rollback) {
    group_.events.cut(0);
  } else if (kind == rollback_to) {
    if (!savepoints_.contains(statement.name)) {
      return fail(lasting_error("a transaction goes back to a savepoint that the binlog lacks"));
    }
    group_.events.cut(std::min(savepoints_.at(statement.name), group_.events.size()));
  } else if (kind == xa_end) {
    xid_ = statement.name;
  } else if (kind == xa_rollback) {
    prepared_.erase(statement.name);
  } else if (kind == xa_commit) {
    std::optional<sql::Tape> events = take_prepared(statement.name);
    group_.missing_xa = events ? "" : statement.name;
    group_.events = std::move(events).value_or(new_tape());
  }
  if (state_ == State::opened || kind == commit || kind == rollback || kind == xa_commit ||
      kind == xa_rollback) {
    state_ = State::ended;
  }
  const char flags = static_cast<char>(event.flags);
  return kind >= truncate ? keep(event.type, {&flags, 1}, event.body) : Result<>();
}

Result<> Grouper::keep(EventType type, std::string_view head, std::string_view tail) {
  const char letter = static_cast<char>(type);
  return group_.events.append({{&letter, 1}, head, tail});
}

std::optional<sql::Tape> Grouper::take_prepared(const std::string& xid) {
  auto entry = prepared_.extract(xid);
  return entry ? std::optional(std::move(entry.mapped())) : std::nullopt;
}

}  // namespace sinkd::mysql
