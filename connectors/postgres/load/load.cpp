#include "connectors/postgres/load/load.hpp"

#include <fmt/core.h>

#include <functional>
#include <thread>

#include "connectors/postgres/load/resumption.hpp"

namespace sinkd::postgres {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// More rows are on their way, and larger batches are cheaper.
constexpr Duration longest_linger = 10ms;
constexpr Duration longest_wait = 100ms;
constexpr Duration noticeable_wait = 1s;

constexpr std::string_view read_only_sql_transaction = "25006";

/// Then a slow statement ends soon after we have gone, even if we were killed.
constexpr auto watch_client_statement = "SET client_connection_check_interval = '500ms'";

}  // namespace

Result<Source::Opened> Load::open(const Progress& progress, Start start, Call& call) {
  const Result<> taken = take_inventory(call);
  Result<Delta> delta =
      taken ? resume(inventory_, progress, start, options_, job_.log) : fail(taken.error());
  if (!delta) {
    return fail(delta.error());
  }
  Source::Opened opened{.delta = std::move(*delta)};
  for (Item& item : inventory_.items) {
    opened.tables.push_back(item.shape.table);
    if (!item.done()) {
      queue_.push_back(&item);
    }
  }
  const Result<> trimmed = set_empty_tail_aside(call);
  return trimmed ? Result<Source::Opened>(std::move(opened)) : fail(trimmed.error());
}

/// To an older snapshot, a table that has been truncated or rewritten looks empty. So one session
/// takes the locks before the other takes the snapshot.
Result<> Load::take_inventory(Call& call) {
  for (std::optional<Session>* const session : {&control_, &view_}) {
    Result<Session> connected = Session::connect(options_.server, Session::Kind::sql, call);
    if (!connected) {
      return fail(connected.error());
    }
    *session = std::move(*connected);
    // Some platforms refuse it.
    std::ignore = (*session)->run("set up the connection", watch_client_statement, call);
    inventory_ = {};
    Result<Inventory> inventory = Inventory::take(**session, options_, call);
    if (!inventory || !inventory->problems.empty()) {
      return inventory ? first_of(inventory->problems) : fail(inventory.error());
    }
    inventory_ = std::move(*inventory);
  }
  return control_->run("take a snapshot", "COMMIT", call);
}

/// So that the load ends with its last row.
Result<> Load::set_empty_tail_aside(Call& call) {
  while (!queue_.empty() && !queue_.back()->listing.computed()) {
    const Listing& last = queue_.back()->listing;
    const Result<Answers> rows =
        view_->ask("look into " + last.full_name(),
                   fmt::format("SELECT FROM {} LIMIT 1", last.own_rows_sql()), call);
    if (!rows || !rows->empty()) {
      return rows ? Result<>() : fail(rows.error());
    }
    queue_.pop_back();
    call.moved("looking into the tables");
  }
  return {};
}

Result<> Load::read(Batch& batch, const Want& want, Call& call) {
  if (!failure_ && !queue_.empty()) {
    // A stop only asks for an early return, and must not break off a query.
    Call unstoppable(call.patience(), {}, std::bind_front(&Call::moved, &call));
    if (const Result<> filled = fill(batch, want, call.stop_token(), unstoppable); !filled) {
      failure_ = filled.error();
    }
    if (failure_ && view_->sqlstate() == read_only_sql_transaction) {
      failure_->recovery = Recovery::needs_operator;
      failure_->hints = {"A load runs read-only."};
    }
  }
  if (failure_ && batch.rows.empty()) {
    return fail(*failure_);
  }
  conclude(batch, want);
  return {};
}

Result<> Load::fill(Batch& batch, const Want& want, const std::stop_token& stop, Call& call) {
  if (Result<> started = copy_ || spool_ ? Result<>() : start_next_item(call); !started) {
    return started;
  }
  const Instant began = Clock::now();
  while (true) {
    const Result<Halt> halt = copy_ ? copy_->read(batch, want, *control_, call)
                                    : spool_->read(batch, want, *control_, call);
    if (halt != Halt::quiet) {
      return halt ? Result<>() : fail(halt.error());
    }
    const Duration longest = batch.rows.empty() ? longest_wait : longest_linger;
    const auto left = std::chrono::ceil<Duration>(began + longest - Clock::now());
    if (left <= 0ms || stop.stop_requested()) {
      return {};
    }
    if (batch.rows.empty()) {
      view_->wait(left, stop);
    } else {
      std::this_thread::sleep_for(500us);
    }
  }
}

Result<> Load::start_next_item(Call& call) {
  Item& item = *queue_.front();
  const auto has_rows = [](const Item& it) { return it.tracked.record.cursor.rows > 0; };
  CopiedRows rows(item.tracked, item.shape,
                  {.first = std::ranges::none_of(inventory_.items, has_rows),
                   .last = queue_.size() == 1,
                   .log_position = inventory_.log_position,
                   .moment = inventory_.moment});
  return item.spooled
             ? spool_.emplace(*view_, item.listing, std::move(rows), job_.scratch_dir).start(call)
             : copy_.emplace(*view_, item.listing, std::move(rows)).start(call);
}

void Load::conclude(Batch& batch, const Want& want) {
  if (!batch.tables.empty()) {
    last_row_at_ = Clock::now();
    const Item& item = *queue_.front();
    if (!batch.provisional) {
      item.tracked.record.write(batch.delta);
    }
    if (item.done()) {
      copy_.reset();
      spool_.reset();
      queue_.pop_front();
    }
  }
  if (!queue_.empty()) {
    return;
  }
  for (Item& item : inventory_.items) {
    if (Cursor& cursor = item.tracked.record.cursor; !item.done()) {
      cursor = {.stage = Cursor::Stage::done, .rows = cursor.rows};
      item.tracked.record.write(batch.delta);
    }
  }
  batch.hydrated = batch.drained = true;
  batch.reached = want.probe;
  // The locks and the snapshot go now, not once the destination has built its indexes.
  view_.reset();
  control_.reset();
}

Health Load::health() const {
  Health health{.warnings = inventory_.warnings, .activity = activity()};
  for (const Item& item : inventory_.items) {
    const Size& size = item.tracked.size;
    const std::uint64_t rows = item.tracked.record.cursor.rows;
    std::uint64_t expected = item.done() ? rows : std::max(rows, size.rows);
    if (spool_) {
      expected = spool_->filled() ? spool_->lines() : std::max(expected, spool_->lines());
    }
    health.copies.push_back({.table = item.listing.full_name(),
                             .rows = rows,
                             .rows_estimated = expected,
                             .done = item.done()});
    health.retained_bytes += size.bytes;
    health.lag_bytes += expected == 0 ? 0 : size.bytes / expected * (expected - rows);
  }
  return health;
}

std::string Load::activity() const {
  if (queue_.empty() || Clock::now() - last_row_at_ < noticeable_wait) {
    return "";
  }
  const Listing& table = queue_.front()->listing;
  if (spool_ && !spool_->filled()) {
    return fmt::format("waiting for the query '{}' to end; {} rows are spooled", table.name,
                       spool_->lines());
  }
  if (!copy_ || (copy_->flowing() && !table.computed())) {
    return "";
  }
  return fmt::format("waiting for the server to {} {}", table.computed() ? "compute" : "sort",
                     table.full_name());
}

}  // namespace sinkd::postgres
