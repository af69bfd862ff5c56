#include "connectors/mysql/source/table_copy.hpp"

#include "connectors/mysql/binlog/bytes.hpp"

namespace sinkd::mysql {
namespace {

using Fetched = Session::Fetched;

/// So that a read returns now and then.
constexpr int most_rows_a_spool = 2000;
constexpr std::uint32_t null_size = 0xFFFFFFFF;

}  // namespace

TableCopy::TableCopy(Link& link, Session& view, TableRecord& record, Shape shape, Setting setting)
    : link_(link),
      view_(view),
      record_(record),
      shape_(std::move(shape)),
      setting_(std::move(setting)),
      doing_(link.options.query ? fmt::format("run the query '{}'", record.name.name)
                                : "read " + name_of(record.name)) {}

bool TableCopy::keeps_own_order() const {
  return link_.options.query && shape_.table->key.empty();
}

void TableCopy::start(const std::string& from) {
  Names selected;
  for (std::size_t place = 0; place < shape_.columns.size(); ++place) {
    const bool is_needed = std::ranges::count(shape_.fields, place) > 0 || shape_.order.uses(place);
    selected.push_back(is_needed ? exact_sql(shape_.columns[place]) : "NULL");
  }
  view_.send(doing_, "SELECT " + joined(selected) +
                         (keeps_own_order() ? " FROM " + from
                                            : shape_.order.rest_of_query(from, record_.cursor)));
}

Result<Halt> TableCopy::spool(Call& call) {
  if (!tape_) {
    tape_ = sql::Tape::for_query(link_.job.scratch_dir, record_.name.name);
  }
  std::string packed;
  for (int count = 0; count < most_rows_a_spool && !spooled_all_; ++count, packed.clear()) {
    const Result<Fetched> fetched = view_.fetch(call);
    if (!fetched || fetched == Fetched::nothing_yet) {
      return fetched ? Result<Halt>(Halt::quiet) : fail(fetched.error());
    }
    spooled_all_ = fetched == Fetched::end;
    if (!spooled_all_) {
      for (const Field& value : view_.tuple()) {
        append_little(packed, value ? value->size() : null_size, 4);
        packed += value.value_or("");
      }
      if (const Result<> added = tape_->append({packed}); !added) {
        return fail(added.error());
      }
      ++spooled_;
    }
  }
  return spooled_all_ ? Halt::at_limit : Halt::more;
}

Result<Fetched> TableCopy::play_spool() {
  if (tape_->ended()) {
    return spooled_all_ ? Fetched::end : Fetched::nothing_yet;
  }
  const Result<std::string_view> packed = tape_->next();
  if (!packed) {
    return fail(packed.error());
  }
  played_.clear();
  for (Bytes bytes(*packed); !bytes.ended();) {
    const std::uint64_t size = bytes.little(4);
    played_.push_back(size == null_size ? Field() : bytes.take(size));
  }
  return Fetched::row;
}

Result<Fetched> TableCopy::look_ahead(Call& call) {
  if (pending_) {
    return Fetched::row;
  }
  Result<Fetched> fetched = tape_ ? play_spool() : view_.fetch(call);
  if (fetched == Fetched::row) {
    pending_ = tape_ ? Tuple(played_) : view_.tuple();
    flowing_ = true;
  }
  return fetched;
}

Result<Halt> TableCopy::read(Batch& batch, const Want& want, Call& call) {
  // Not before now, since the changes that come first may alter the count.
  if (!flowing_ && shape_.order.is_hashed()) {
    repeats_to_skip_ = record_.cursor.repeats;
  }
  if (batch.tables.empty()) {
    batch.tables = {shape_.table};
    batch.origins = {{.id = "copy/" + shape_.table->full_name(),
                      .name = "the snapshot",
                      .unit = "row",
                      .transaction = setting_.moment}};
  }
  while (true) {
    const Result<Fetched> fetched = look_ahead(call);
    if (!fetched) {
      return fail(fetched.error());
    }
    if (fetched == Fetched::nothing_yet) {
      return tape_ ? Halt::at_limit : Halt::quiet;
    }
    if (fetched == Fetched::end) {
      finish(batch);
      return Halt::more;
    }
    if (sql::is_full(batch, want)) {
      return Halt::more;
    }
    if (const Result<> added = add(batch, call); !added) {
      return fail(added.error());
    }
    pending_.reset();
  }
}

Result<> TableCopy::add(Batch& batch, Call& call) {
  const Order& order = shape_.order;
  Cursor& cursor = record_.cursor;
  const bool is_whole = order.read_key(*pending_, key_);
  const bool repeats = record_.has_begun() && key_ == cursor.last;
  if (repeats && repeats_to_skip_ > 0) {
    --repeats_to_skip_;
    return {};
  }
  if (order.basis() == Order::Basis::claim && (repeats || !is_whole)) {
    return fail(
        lasting_error(fmt::format("the key of {} is {} at {}", name_of(record_.name),
                                  repeats ? "not unique" : "NULL", shape_.row_name(*pending_)),
                      {"Choose another `key` or none, and start with `--fresh`."}));
  }
  const Result<std::uint32_t> cells = shape_.add_cells(*pending_, batch, link_, call);
  if (!cells) {
    return fail(cells.error());
  }
  const Edge opening = setting_.is_first ? Edge::first : Edge::first_of_table;
  batch.rows.push_back({.position = ++cursor.rows,
                        .log_position = setting_.log_position,
                        .after = *cells,
                        .op = Op::read,
                        .edge = record_.has_begun() ? Edge::none : opening});
  if (!record_.has_begun()) {
    cursor.stage = Cursor::Stage::partial;
    cursor.order = order.digest();
  }
  cursor.repeats = repeats ? cursor.repeats + 1 : 1;
  cursor.last.swap(key_);
  repeats_to_skip_ = 0;
  return {};
}

void TableCopy::finish(Batch& batch) {
  record_.cursor = {.stage = Cursor::Stage::done, .rows = record_.cursor.rows};
  if (!batch.rows.empty()) {
    batch.rows.back().edge = setting_.is_last ? Edge::last : Edge::last_of_table;
  }
}

}  // namespace sinkd::mysql
