#include "connectors/mysql/source/load.hpp"

#include <thread>

#include "connectors/mysql/source/prerequisites.hpp"

namespace sinkd::mysql {
namespace {

using namespace std::chrono_literals;

/// Of a read that has rows, and of one that has none.
constexpr Duration longest_topping_up = 10ms;
constexpr Duration longest_empty_read = 100ms;

}  // namespace

Result<Source::Opened> Load::open(Start start, Call& call) {
  const Result<ServerState> server = ServerState::read(link_.control, call);
  if (server && !bookmark_.server.empty() && bookmark_.server != server->identity()) {
    return fail(lasting_error(fmt::format("this is another server: it is {}, not {}",
                                          server->identity(), bookmark_.server),
                              {"Correct `url` if it is wrong.", link_.options.copy_again({})}));
  }
  Result<std::vector<Facts>> inventory = server ? take_inventory(call) : fail(server.error());
  if (!inventory) {
    return fail(inventory.error());
  }
  Source::Opened opened;
  for (Facts& facts : *inventory) {
    if (const Result<> taken = take_on(
            std::move(facts), bookmark_.server.empty() ? start : Start::beginning, opened, call);
        !taken) {
      return fail(taken.error());
    }
  }
  for (const auto& [name, record] : bookmark_.tables) {
    const auto is_it = [&](const Item& it) { return it.record == &record; };
    if (record.cursor.stage == Cursor::Stage::partial && std::ranges::none_of(items_, is_it)) {
      return fail(lasting_error(fmt::format("{} is partly loaded, and is gone", name_of(name)),
                                {link_.options.copy_again(name)}));
    }
  }
  bookmark_.server = server->identity();
  bookmark_.write_head(opened.delta);
  const auto now = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
  moment_.unix_microseconds = now.time_since_epoch().count();
  return opened;
}

/// Reading a table in the snapshot keeps DDL off it, or fails if that has come in between.
Result<std::vector<Facts>> Load::take_inventory(Call& call) {
  const Options& options = link_.options;
  Result<Session> view = Session::connect(options.server, call);
  Result<> fine = view ? view->run("take a snapshot",
                                   "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY", call)
                       : fail(view.error());
  if (!fine) {
    return fail(fine.error());
  }
  view_ = std::move(*view);
  if (options.query) {
    const Result<Facts> facts = Facts::of_query(link_, *options.query, call);
    return facts ? Result<std::vector<Facts>>(std::vector{*facts}) : fail(facts.error());
  }
  auto names = list_tables(link_.control, options.selection, call);
  names = names ? parents_first(link_.control, *names, call) : names;
  if (!names) {
    return fail(names.error());
  }
  if (const Errors missing = missing_tables(options.selection, *names);
      !missing.empty() || names->empty()) {
    return fail(missing.empty() ? lasting_error("no table matches", {"Letter case counts."})
                                : missing.front());
  }
  std::vector<Facts> inventory;
  for (const TableName& name : *names) {
    fine = view_->run("read " + name_of(name),
                      fmt::format("SELECT 1 FROM {} LIMIT 0", identifier(name)), call);
    auto facts = fine ? Facts::read(*view_, name, call) : fail(fine.error());
    if (!facts || !*facts) {
      return fail(facts ? passing_error(name_of(name) + " has vanished") : facts.error());
    }
    inventory.push_back(std::move(**facts));
  }
  return inventory;
}

Result<> Load::take_on(Facts facts, Start start, Source::Opened& opened, Call& call) {
  Result<Shape> shape = require_fit(facts, link_, call);
  if (!shape) {
    return fail(shape.error());
  }
  if (link_.options.query) {
    shape->order.depend_on(facts.from);
  }
  TableRecord& record =
      bookmark_.tables.try_emplace(facts.name, TableRecord{.name = facts.name}).first->second;
  if (Result<> adopted = record.needs_copy() ? shape->adopt(record, link_) : Result<>(); !adopted) {
    return adopted;
  }
  if (start == Start::present || bookmark_.skips(facts.name)) {
    record.cursor.stage = Cursor::Stage::done;
  }
  record.write(opened.delta);
  opened.tables.push_back(shape->table);
  const Item& item = items_.emplace_back(std::move(facts), std::move(*shape), &record);
  if (record.needs_copy()) {
    queue_.insert(record.has_begun() ? queue_.begin() : queue_.end(), &item);
  }
  return {};
}

Result<> Load::fill(Batch& batch, const Want& want, const std::stop_token& stop, Call& call) {
  const Instant began = std::chrono::steady_clock::now();
  while (!queue_.empty()) {
    const Result<Halt> halt = advance(batch, want, call);
    const auto waited = std::chrono::floor<Duration>(std::chrono::steady_clock::now() - began);
    if (halt != Halt::quiet || stop.stop_requested() ||
        waited >= (batch.rows.empty() ? longest_empty_read : longest_topping_up)) {
      return halt ? Result<>() : fail(halt.error());
    }
    if (batch.rows.empty()) {
      copy_->wait(longest_empty_read - waited);
    } else {
      std::this_thread::sleep_for(500us);
    }
  }
  return {};
}

/// A result that cannot be resumed is all read first, so that its one commit waits for no server.
Result<Halt> Load::advance(Batch& batch, const Want& want, Call& call) {
  if (!copy_) {
    const Item& item = *queue_.front();
    const auto has_rows = [](const Item& it) { return it.record->cursor.rows > 0; };
    copy_.emplace(link_, *view_, *item.record, item.shape,
                  TableCopy::Setting{.is_first = std::ranges::none_of(items_, has_rows),
                                     .is_last = queue_.size() == 1,
                                     .moment = moment_});
    copy_->start(item.facts.from);
    is_spooling_ = copy_->keeps_own_order();
  }
  if (!is_spooling_) {
    return copy_->read(batch, want, call);
  }
  Result<Halt> halt = copy_->spool(call);
  is_spooling_ = halt != Halt::at_limit;
  return halt;
}

void Load::conclude(Batch& batch, const Want& want) {
  if (copy_) {
    batch.provisional = copy_->keeps_own_order() && !copy_->done();
    if (copy_->done() || (!batch.rows.empty() && !batch.provisional)) {
      copy_->record().write_cursor(batch.delta);
    }
    if (copy_->done()) {
      copy_.reset();
      queue_.pop_front();
    }
  }
  if (queue_.empty()) {
    batch.hydrated = batch.drained = true;
    batch.reached = want.probe;
    // The locks and the snapshot go now, not once the destination has built its indexes.
    view_.reset();
  }
}

Health Load::health() const {
  Health health;
  for (const Item& item : items_) {
    const std::uint64_t rows = item.record->cursor.rows;
    const bool done = !item.record->needs_copy();
    const std::uint64_t expected =
        done ? rows : std::max({rows, item.facts.rows, copy_ ? copy_->spooled() : 0});
    health.copies.push_back({.table = item.shape.table->full_name(),
                             .rows = rows,
                             .rows_estimated = expected,
                             .done = done});
    health.retained_bytes += item.facts.bytes;
    health.lag_bytes += expected == 0 ? 0 : item.facts.bytes / expected * (expected - rows);
  }
  if (copy_ && !copy_->flowing()) {
    health.activity = "waiting for the server to send " + name_of(copy_->record().name);
  }
  return health;
}

}  // namespace sinkd::mysql
