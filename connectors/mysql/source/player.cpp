#include "connectors/mysql/source/player.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include "connectors/sql/batch_room.hpp"

namespace sinkd::mysql {
namespace {

constexpr std::size_t most_keys_a_question = 500;
/// So that a read returns now and then, though no change is wanted.
constexpr int most_events_a_turn = 5000;

Op op_of(EventType type) {
  using enum EventType;
  if (type == insert || type == insert_v1) {
    return Op::insert;
  }
  return type == remove || type == delete_v1 ? Op::remove : Op::update;
}

bool has_every_bit(std::string_view bitmap, std::size_t count) {
  for (std::size_t place = 0; place < count; ++place) {
    if (!has_bit(bitmap, place)) {
      return false;
    }
  }
  return true;
}

}  // namespace

Result<bool> Player::play(Group& group, Batch& batch, const Want& want, Call& call) {
  if (run_) {
    run_->has_origin = run_->has_origin && !batch.rows.empty();
  }
  for (int events = 0; run_ || !group.events.ended();) {
    is_midway_ = true;
    Result<> fine;
    if (run_) {
      if (!has_room(batch, want)) {
        return false;
      }
      fine = play_change(group, batch, call);
    } else if (++events > most_events_a_turn) {
      return false;
    } else {
      const Result<std::string_view> event = group.events.next();
      fine = event ? take_event(group, *event, call) : fail(event.error());
    }
    if (!fine) {
      return fail(fine.error());
    }
  }
  is_midway_ = false;
  passage_.gtid.clear();
  passage_.changes.clear();
  seen_.clear();
  by_id_.clear();
  return true;
}

/// A batch holds one shape of each table.
bool Player::has_room(const Batch& batch, const Want& want) const {
  const TableRef& shape = run_->table->layout.shape.table;
  const auto is_other_shape = [&](const TableRef& it) {
    return it != shape && it->name == shape->name && it->schema == shape->schema;
  };
  return !sql::is_full(batch, want) &&
         (run_->has_origin || std::ranges::none_of(batch.tables, is_other_shape));
}

Result<> Player::play_change(const Group& group, Batch& batch, Call& call) {
  const Sides change = read_change(run_->rows);
  if (run_->rows.broken()) {
    return fail(about(run_->table->record->name, damaged("a row")));
  }
  Result<> delivered = deliver(group, change, batch, call);
  if (delivered && run_->rows.ended()) {
    run_.reset();
  }
  return delivered;
}

Result<> Player::take_event(const Group& group, std::string_view event, Call& call) {
  using enum EventType;
  const auto type = static_cast<EventType>(event.front());
  event.remove_prefix(1);
  if (type == table_map) {
    return take_table_map(group, event, call);
  }
  if (type == query || type == compressed_query || type == load_query) {
    return take_statement(
        group,
        {.type = type, .flags = static_cast<std::uint8_t>(event.front()), .body = event.substr(1)},
        call);
  }
  return take_rows(group, type, Bytes(event), call);
}

Result<> Player::take_table_map(const Group& group, std::string_view body, Call& call) {
  const auto [schema, table] = TableMap::name_in(body).value();
  const TableName name{.schema = std::string(schema), .name = std::string(table)};
  const Known*& mapped = by_id_[Bytes(body).little(TableMap::id_size)];
  TableRecord* const record = roster_.follower(name, group.start);
  mapped = nullptr;
  if (record == nullptr) {
    roster_.note_rows(name);
    return {};
  }
  Known& known = known_[name];
  if (const std::string_view essence = body.substr(TableMap::id_size + 2);
      known.table_map != essence) {
    Result<Layout> layout = Layout::of(body, *record, link_, call);
    if (!layout) {
      return fail(about(name, layout.error()));
    }
    if (Result<> adopted = roster_.adopt(*record, layout->shape); !adopted) {
      return adopted;
    }
    known = {.record = record, .table_map = std::string(essence), .layout = std::move(*layout)};
  }
  mapped = &known;
  return {};
}

Result<> Player::take_rows(const Group& group, EventType type, Bytes body, Call& call) {
  const Known* const table = by_id_[body.little(TableMap::id_size)];
  if (table == nullptr) {
    return {};
  }
  const Op op = op_of(type);
  body.take(2);
  body.take(type >= EventType::insert ? body.little(2) - 2 : 0);
  const std::uint64_t count = body.packed();
  bool is_whole = true;
  for (int image = 0; image < (op == Op::update ? 2 : 1); ++image) {
    is_whole = has_every_bit(body.take((count + 7) / 8), count) && is_whole;
  }
  if (body.broken() || count != table->layout.columns.size()) {
    return fail(about(table->record->name, damaged("an event with its rows")));
  }
  if (!is_whole || type == EventType::partial_update) {
    return fail(
        about(table->record->name,
              lasting_error("a change was logged with only a part of its row",
                            {"Find the connection that sets `binlog_row_image` or "
                             "`binlog_row_value_options`, and leave them at FULL and empty."})));
  }
  return body.ended() ? Result<>() : start_run(group, *table, op, body, call);
}

Result<> Player::take_statement(const Group& group, const Event& event, Call& call) {
  LoggedQuery query = LoggedQuery::read(event).value();
  if (const Collation* const collation = link_.charsets.collation(query.collation_id)) {
    const Result<std::string> text =
        link_.charsets.label(collation->charset, query.text, link_.control, call);
    if (!text) {
      return fail(text.error());
    }
    query.text = *text == "?" ? query.text : *text;
  }
  Statement statement = Statement::parse(query);
  if (statement.kind == Statement::Kind::truncate && query.may_be_temporary) {
    statement.kind = Statement::Kind::writes_rows;
  }
  if (folds_names_) {
    boost::to_lower(statement.name);
    for (TableName& table : statement.tables) {
      table = {.schema = boost::to_lower_copy(table.schema),
               .name = boost::to_lower_copy(table.name)};
    }
  }
  if (statement.kind != Statement::Kind::truncate) {
    for (const TableName& table : statement.kind == Statement::Kind::writes_rows
                                      ? std::vector<TableName>()
                                      : statement.tables) {
      known_.erase(table);
    }
    return roster_.follow(statement, group.start);
  }
  TableRecord* const record = roster_.follower(statement.tables.at(0), group.start);
  if (record == nullptr || link_.options.ignore_truncate) {
    return {};
  }
  Known& known = known_[record->name];
  if (known.record == nullptr) {
    Result<Shape> shape = Shape::of_record(link_, *record, call);
    if (!shape) {
      return fail(shape.error());
    }
    known = {.record = record, .layout = {.shape = std::move(*shape)}};
  }
  return start_run(group, known, Op::truncate, Bytes({}), call);
}

Result<> Player::start_run(const Group& group, const Known& table, Op op, Bytes rows, Call& call) {
  auto& changes = passage_.changes;
  const std::string name = table.record->name.full();
  const std::size_t tally =
      std::ranges::find(changes, name,
                        [](const auto& it) -> const std::string& { return it.first; }) -
      changes.begin();
  if (changes.empty()) {
    passage_.gtid = group.gtid.text();
  }
  if (tally == changes.size()) {
    changes.emplace_back(name, 0);
  }
  seen_.resize(changes.size());
  run_.emplace(Run{.table = &table, .op = op, .rows = rows, .tally = tally});
  const bool is_partial = table.record->cursor.stage == Cursor::Stage::partial;
  return is_partial && table.layout.shape.order.needs_server() ? judge_keys(call) : Result<>();
}

Result<> Player::judge_keys(Call& call) {
  const Known& table = *run_->table;
  for (Bytes rows = run_->rows; !rows.ended();) {
    Names questions;
    while (!rows.ended() && questions.size() < most_keys_a_question) {
      questions.push_back(table.layout.shape.order.at_most_sql(
          before_.read(rows, table.layout.columns), table.record->cursor.last));
    }
    Result<Answer> answer = link_.control.ask_one("compare keys of " + name_of(table.record->name),
                                                  "SELECT " + joined(questions), call);
    if (!answer) {
      return fail(answer.error());
    }
    std::ranges::transform(questions, std::back_inserter(run_->verdicts),
                           [&](const auto&) { return answer->flag(); });
  }
  return {};
}

Player::Sides Player::read_change(Bytes& rows) {
  const Op op = run_->op;
  const std::vector<LoggedColumn>& columns = run_->table->layout.columns;
  return {.before = op == Op::update || op == Op::remove ? before_.read(rows, columns) : Tuple(),
          .after = op == Op::update || op == Op::insert ? after_.read(rows, columns) : Tuple()};
}

/// Equal rows cannot be told apart, so of those with the cursor's hash, one that goes is taken to
/// be a delivered one, and one that comes is left to the copy.
Player::Sides Player::covered(Sides change) {
  TableRecord& record = *run_->table->record;
  const Order& order = run_->table->layout.shape.order;
  Cursor& cursor = record.cursor;
  const auto keep_if_covered = [&](Tuple row, bool goes) {
    bool is_covered = false;
    if (row.empty()) {
      return row;
    }
    if (order.needs_server()) {
      is_covered = run_->verdicts.front();
      run_->verdicts.pop_front();
    } else if (!order.is_hashed()) {
      is_covered = order.is_at_most(row, cursor.last);
    } else if (const std::string hash = order.hash_of(row); hash != cursor.last.at(0)) {
      is_covered = hash < cursor.last.at(0);
    } else if (goes && cursor.repeats > 0) {
      --cursor.repeats;
      roster_.cursor_moved(record);
      is_covered = true;
    }
    return is_covered ? row : Tuple();
  };
  return {.before = keep_if_covered(change.before, true),
          .after = keep_if_covered(change.after, false)};
}

Result<> Player::deliver(const Group& group, Sides change, Batch& batch, Call& call) {
  Run& run = *run_;
  TableRecord& record = *run.table->record;
  const Shape& shape = run.table->layout.shape;
  const std::uint64_t number = ++seen_[run.tally];
  std::uint64_t& passed = passage_.changes[run.tally].second;
  if (number <= passed) {
    const std::size_t judged =
        std::min<std::size_t>(run.verdicts.size(), run.op == Op::update ? 2 : 1);
    run.verdicts.erase(run.verdicts.begin(),
                       run.verdicts.begin() + static_cast<std::ptrdiff_t>(judged));
    return {};
  }
  const std::uint64_t repeats = record.cursor.repeats;
  Row row{.position = number, .log_position = group.start.offset, .op = run.op};
  if (run.op == Op::truncate) {
    record.cursor.repeats = 0;
    roster_.cursor_moved(record);
  } else if (record.cursor.stage == Cursor::Stage::partial) {
    change = covered(change);
    row.op = change.after.empty() ? Op::remove : row.op;
    row.op = change.before.empty() ? Op::insert : row.op;
  }
  for (const auto& [tuple, first] :
       {std::pair(change.before, &row.before), {change.after, &row.after}}) {
    const Result<std::uint32_t> cells =
        tuple.empty() ? Row::no_cells : shape.add_cells(tuple, batch, link_, call);
    if (!cells) {
      record.cursor.repeats = repeats;
      return fail(cells.error());
    }
    *first = *cells;
  }
  passed = number;
  if (run.op != Op::truncate && change.before.empty() && change.after.empty()) {
    return {};
  }
  if (!std::exchange(run.has_origin, true)) {
    const std::string start = group.start.text();
    batch.origins.push_back({.id = start + '/' + passage_.changes[run.tally].first,
                             .name = "the transaction at " + start,
                             .unit = "change",
                             .transaction = {.unix_microseconds = group.gtid.unix_microseconds,
                                             .server_id = group.server_id,
                                             .gtid = passage_.gtid,
                                             .log_file = group.start.file}});
    run.place = static_cast<std::uint32_t>(std::ranges::find(batch.tables, shape.table) -
                                           batch.tables.begin());
    batch.tables.resize(std::max<std::size_t>(batch.tables.size(), run.place + 1), shape.table);
  }
  row.origin = static_cast<std::uint32_t>(batch.origins.size() - 1);
  row.table = run.place;
  batch.rows.push_back(row);
  return {};
}

Error Player::about(const TableName& table, Error error) const {
  if (error.recovery == Recovery::needs_operator) {
    error.cause = fmt::format("cannot follow {}: {}", name_of(table), error.cause);
    error.hints.push_back(link_.options.copy_again(table));
  }
  return error;
}

}  // namespace sinkd::mysql
