#include "connectors/postgres/snapshot.hpp"

#include <fmt/core.h>

#include "connectors/postgres/parents_first.hpp"

namespace sinkd::postgres {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// A round holds back changes, WAL and vacuum, so it is short; but long enough to be worth the
/// time that it took to get going.
Duration length_of_round(Clock::duration preparation) {
  return std::clamp<Duration>(std::chrono::ceil<Duration>(preparation) * 5, 15s, 30min);
}

}  // namespace

Result<bool> Snapshot::prepare(Call& call) {
  if (!round_) {
    Result<Round> round = Round::begin(options_, control_, patience_, call);
    if (!round) {
      return fail(round.error());
    }
    round_ = std::move(*round);
    began_at_ = Clock::now();
    if (const Result<> ordered = line_up(call); !ordered) {
      return fail(ordered.error());
    }
  }
  return round_->prepare(control_, call);
}

/// A table that is partly copied goes on first.
Result<> Snapshot::line_up(Call& call) {
  const Catalog& catalog = roster_.survey().catalog;
  const Result<std::vector<std::size_t>> order = parents_first(control_, catalog, call);
  if (!order) {
    return fail(order.error());
  }
  std::map<Oid, std::size_t> ranks;
  for (const std::size_t index : *order) {
    ranks.emplace(catalog.tables[index].oid, ranks.size());
  }
  const std::vector<Tracked*> tables = roster_.to_copy();
  tables_.assign(tables.begin(), tables.end());
  std::ranges::sort(tables_, {}, [&](const Tracked* it) {
    return std::pair(!it->record.has_begun(), ranks[it->record.oid]);
  });
  return end_with_rows(call);
}

/// The last row of the last table is marked as the snapshot's end, so that table had better have
/// one.
Result<> Snapshot::end_with_rows(Call& call) {
  for (std::size_t moved = 1; moved < tables_.size(); ++moved) {
    const Listing& last = *tables_.back()->facts;
    const Result<Answers> rows =
        control_.ask("look into " + last.full_name(),
                     fmt::format("SELECT FROM {} LIMIT 1", last.own_rows_sql()), call);
    if (!rows || !rows->empty()) {
      // What the server refuses is for the copy to report.
      return rows || !control_.sqlstate().empty() ? Result<>() : fail(rows.error());
    }
    std::ranges::rotate(tables_, tables_.end() - 1);
    call.moved("looking into the tables");
  }
  return {};
}

void Snapshot::caught_up(Position position) {
  copying_ = true;
  if (position > Position{.lsn = round_->limit()}) {
    end_round();
  }
}

Result<Halt> Snapshot::read(Batch& batch, const Want& want, Call& call) {
  if (const Result<> started = copy_ ? Result<>() : start_next_table(call); !started || !copy_) {
    return started ? Result<Halt>(Halt::more) : fail(started.error());
  }
  Result<Halt> halt = copy_->read(batch, want, control_, call);
  if (!batch.rows.empty() || copy_->done()) {
    roster_.cursor_moved(copy_->tracked());
    ends_at_ = ends_at_.value_or(Clock::now() + length_of_round(Clock::now() - began_at_));
    if (copy_->done()) {
      copy_.reset();
    }
    if (round_is_over()) {
      end_round();
      return halt ? Halt::more : halt;
    }
  }
  return halt;
}

Result<> Snapshot::start_next_table(Call& call) {
  Tracked& tracked = *tables_.front();
  tables_.pop_front();
  const Result<bool> held = tracked.facts ? round_->hold(*tracked.facts, control_, call) : false;
  if (!held || !*held) {
    // It is left to the next round.
    if (tables_.empty()) {
      end_round();
    }
    return held ? Result<>() : fail(held.error());
  }
  Result<Shape> shape = roster_.adopt(tracked, relation_of(*tracked.facts, roster_.survey()), call);
  if (!shape) {
    return fail(shape.error());
  }
  CopiedRows rows(tracked, std::move(*shape),
                  {.first = !roster_.any_row_copied(),
                   .last = tables_.empty(),
                   .log_position = round_->limit(),
                   .moment = round_->moment()});
  return copy_.emplace(round_->view(), *tracked.facts, std::move(rows)).start(call);
}

bool Snapshot::round_is_over() const {
  return copy_ ? Clock::now() >= ends_at_ && !copy_->dear_to_resume()
               : Clock::now() >= ends_at_ || tables_.empty();
}

void Snapshot::end_round() {
  copy_.reset();
  round_.reset();
  ends_at_.reset();
  copying_ = false;
}

std::string Snapshot::activity() const {
  if (copy_ && !copy_->flowing()) {
    return "waiting for the server to sort " + copy_->tracked().record.full_name();
  }
  return round_ ? round_->activity() : "";
}

}  // namespace sinkd::postgres
