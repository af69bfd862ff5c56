#include "connectors/postgres/coverage.hpp"

#include "connectors/postgres/order.hpp"

namespace sinkd::postgres {
namespace {

constexpr std::size_t most_messages_ahead = 4096;
constexpr std::size_t most_bytes_ahead = 1 << 20;

struct Sides {
  bool before = false;
  bool after = false;
};

/// Equal rows cannot be told apart, so of those with the cursor's hash, one that goes is taken to
/// be a delivered one, and one that comes is left to the copy.
Sides by_hash(const Change& change, const Shape& shape, Cursor& cursor) {
  const std::string& last = cursor.last.front();
  Sides covered{.after = !change.after.empty() && hash_of(shape, change.after) < last};
  if (!change.before.empty()) {
    const std::string hash = hash_of(shape, change.before);
    const bool is_a_repeat = hash == last && cursor.repeats > 0;
    cursor.repeats -= is_a_repeat ? 1 : 0;
    covered.before = hash < last || is_a_repeat;
  }
  return covered;
}

bool changes_key(const Change& change, const Shape& shape) {
  return !change.before.empty() &&
         sort_key_in(shape, change.before) != sort_key_in(shape, change.after);
}

}  // namespace

Result<std::optional<Change>> Coverage::cut(Change change, Tracked& tracked, const Shape& shape,
                                            Call& call) {
  Sides covered;
  if (shape.sort_key.empty()) {
    covered = by_hash(change, shape, tracked.record.cursor);
  } else {
    const auto judge = [&](Tuple tuple) {
      return tuple.empty() ? false : covers(sort_key_in(shape, tuple), tracked, shape, call);
    };
    const bool keeps_key = change.op == Op::update && change.before.empty();
    const Result<bool> after = judge(change.after);
    const Result<bool> before = keeps_key || !after ? after : judge(change.before);
    if (!before) {
      return fail(before.error());
    }
    covered = {.before = *before, .after = *after};
  }
  if (!covered.before && !covered.after) {
    return std::nullopt;
  }
  if (!covered.after) {
    change.op = Op::remove;
    change.after = {};
  } else if (change.op == Op::update && (!covered.before || changes_key(change, shape))) {
    const Result<Tuple> whole = with_unchanged_values(change.after, tracked, shape, call);
    if (!whole) {
      return fail(whole.error());
    }
    change.after = *whole;
    if (!covered.before) {
      change.op = Op::insert;
      change.before = {};
    }
  }
  return change;
}

Result<bool> Coverage::covers(const Names& key, const Tracked& tracked, const Shape& shape,
                              Call& call) {
  const TableRecord& record = tracked.record;
  const bool current = judged_by_.first == record.oid && judged_by_.second == record.cursor.last;
  if (const auto verdict = verdicts_.find(key); current && verdict != verdicts_.end()) {
    return verdict->second;
  }
  Result<std::vector<Names>> keys = keys_ahead(record.oid, shape, call);
  if (!keys) {
    return fail(keys.error());
  }
  keys->push_back(key);
  Result<Answers> answers = control_.ask(
      "compare keys of " + record.full_name(),
      search_path_statement(shape) + coverage_query(shape, record.cursor, *keys), call);
  if (!answers) {
    return fail(answers.error());
  }
  verdicts_.clear();
  judged_by_ = {record.oid, record.cursor.last};
  for (std::size_t index = 0; index < keys->size(); ++index) {
    verdicts_.emplace(std::move((*keys)[index]), answers->at(index).flag());
  }
  return verdicts_.at(key);
}

/// So that one question serves for many changes.
Result<std::vector<Names>> Coverage::keys_ahead(Oid table, const Shape& shape, Call& call) {
  std::vector<Names> keys;
  const std::size_t last_field = std::ranges::max(shape.fields);
  std::size_t bytes = 0;
  for (std::size_t ahead = 0; ahead < most_messages_ahead && bytes < most_bytes_ahead; ++ahead) {
    const Result<std::string_view> next = stream_.peek(call, ahead);
    if (!next) {
      return fail(next.error());
    }
    const Result<Message> message = scout_.decode(*next);
    if (!message || std::holds_alternative<Relation>(*message)) {
      break;
    }
    bytes += next->size();
    if (const auto* change = std::get_if<Change>(&*message); change && change->table == table) {
      for (const Tuple tuple : {change->before, change->after}) {
        if (tuple.size() > last_field) {
          keys.push_back(sort_key_in(shape, tuple));
        }
      }
    }
  }
  return keys;
}

/// The destination may never have seen this row, so it needs even the values that the update left
/// out. If they have changed since, or the row has gone, a later change says so.
Result<Tuple> Coverage::with_unchanged_values(Tuple tuple, const Tracked& tracked,
                                              const Shape& shape, Call& call) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < shape.fields.size(); ++column) {
    if (tuple[shape.fields[column]].kind == Field::Kind::unchanged &&
        tracked.facts->find(shape.table->columns[column].name) != nullptr) {
      columns.push_back(column);
    }
  }
  if (columns.empty()) {
    return tuple;
  }
  Result<Answers> rows =
      control_.ask("read a row of " + tracked.record.full_name(),
                   search_path_statement(shape) +
                       lookup_query(*tracked.facts, shape, sort_key_in(shape, tuple), columns),
                   call);
  if (!rows || rows->empty()) {
    return rows ? Result<Tuple>(tuple) : fail(rows.error());
  }
  completed_.assign(tuple.begin(), tuple.end());
  looked_up_.resize(shape.fields.size());
  for (const std::size_t column : columns) {
    if (std::optional<std::string> value = rows->front().nullable_text()) {
      looked_up_[column] = std::move(*value);
      completed_[shape.fields[column]] = {.kind = Field::Kind::text, .text = looked_up_[column]};
    }
  }
  return completed_;
}

}  // namespace sinkd::postgres
