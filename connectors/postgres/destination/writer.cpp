#include "connectors/postgres/destination/writer.hpp"

#include <ranges>
#include <utility>

#include "connectors/postgres/destination/applier.hpp"
#include "connectors/postgres/destination/objections.hpp"
#include "connectors/postgres/destination/sql.hpp"

namespace sinkd::postgres::into {
namespace {

constexpr std::string_view unique_violation = "23505";
constexpr std::string_view foreign_key_violation = "23503";
constexpr std::string_view check_violation = "23514";

constexpr auto strays_query = R"(
  SELECT source FROM unnest({}, {}, {}) t(source, name, oid)
  WHERE to_regclass(name)::oid::text IS DISTINCT FROM oid)";

bool adds_a_row(const Row& row) {
  return row.op == Op::read || row.op == Op::insert;
}

/// The source held this row, so if a rule that came from the source refuses it, that rule has
/// changed: an enum has gained a label, a partition has been added, a check has been dropped.
bool shows_a_change(const Route& route, std::string_view sqlstate, const std::string& violated) {
  if (sqlstate.starts_with("22")) {
    return route.same_types;
  }
  const auto is_violated = [&](const Structure::Part& it) { return violated.ends_with(it.name); };
  return route.own &&
         (violated.empty() ? sqlstate == check_violation
                           : std::ranges::any_of(route.table->structure->parts, is_violated));
}

}  // namespace

std::string bypass_hint(const Site& site) {
  return fmt::format(
      "To bypass them, run: GRANT SET ON PARAMETER session_replication_role TO "
      "{}; or drop them until the job is done.",
      identifier(site.user));
}

Result<> Writer::learn(const Site& site, Call& call) {
  has_begun_ = false;
  may_bypass_ = site.may_bypass;
  bypass_hint_ = bypass_hint(site);
  for (const Target& target : site.targets) {
    routes_.insert_or_assign(target.table->full_name(), Route::of(target, settings_));
  }
  std::set<Oid> tables;
  for (const Route& route : std::views::values(routes_)) {
    tables.insert(route.oid);
  }
  Result<std::map<Oid, Ties>> ties = Ties::read(session_, tables, call);
  if (!ties) {
    return fail(ties.error());
  }
  ties_ = std::move(*ties);
  return {};
}

Result<Written> Writer::write(const Batch& batch, Call& call) {
  Turn turn{.batch = batch, .call = call};
  for (const TableRef& table : batch.tables) {
    turn.routes.push_back(&routes_.at(table->full_name()));
    touched_.insert(table->full_name());
  }
  begin();
  if (const Result<> placed = place(turn, batch.rows); !placed) {
    const bool is_gone = session_.sqlstate() == undefined_table || session_.sqlstate() == "3F000";
    const Result<> same =
        is_gone && session_.run("roll back", "ROLLBACK", call) ? verify(false, call) : Result<>();
    return fail(same ? placed.error() : same.error());
  }
  turn.written.messages = batch.rows.size() - turn.written.refusals.size();
  turn.written.bytes = turn.written.messages == 0 ? 0 : batch.bytes.size();
  return std::move(turn.written);
}

/// A deferred constraint would fail the commit, when its row can no longer be told.
void Writer::begin() {
  const bool is_new = !session_.in_transaction();
  if (!std::exchange(has_begun_, true) || is_new) {
    preamble_ = fmt::format("{}SET CONSTRAINTS ALL {};", is_new ? "BEGIN;" : "",
                            entangled() ? "DEFERRED" : "IMMEDIATE");
    has_savepoint_ = false;
    bypassing_ = is_new ? std::optional(false) : std::nullopt;
  }
}

Result<> Writer::place(Turn& turn, Rows rows) {
  if (settings_.gives_up_on(rows, turn.batch, turn.written)) {
    return {};
  }
  Result<> placed = attempt(turn, rows, false);
  if (!placed && turn.culprit != nullptr && turn.sqlstate == unique_violation &&
      rows.front().op != Op::read) {
    placed = attempt(turn, rows, true);
  }
  if (placed || turn.culprit == nullptr) {
    return placed;
  }
  if (rows.size() == 1) {
    return refuse(turn, rows.front(), placed.error());
  }
  placed = place(turn, rows.first(rows.size() / 2));
  return placed && !turn.written.outdated ? place(turn, rows.subspan(rows.size() / 2)) : placed;
}

Result<> Writer::attempt(Turn& turn, Rows rows, bool careful) {
  turn.call.moved("writing");
  turn.culprit = nullptr;
  preamble_ += std::exchange(has_savepoint_, true) ? "RELEASE batch;" : "";
  preamble_ += "SAVEPOINT batch;";
  Result<> applied = apply(turn, rows, careful);
  if (applied && preamble_.empty()) {
    return applied;
  }
  turn.sqlstate = session_.sqlstate();
  turn.violated = session_.violated();
  if (!applied && turn.culprit == nullptr) {
    return applied;
  }
  if (!applied) {
    preamble_ += "ROLLBACK TO batch;";
    bypassing_.reset();
  }
  if (Result<> settled = session_.run("write", std::exchange(preamble_, {}), turn.call); !settled) {
    turn.culprit = nullptr;
    return settled;
  }
  return applied;
}

/// Tables that are truncated together must stay together, and tied rows must keep their order.
Result<> Writer::apply(Turn& turn, Rows rows, bool careful) {
  const auto empties = [&](const Row& row) {
    return row.op == Op::truncate && !turn.routes[row.table]->marks_operations;
  };
  const bool in_order =
      std::ranges::any_of(turn.routes, [&](const Route* it) { return entangled(*it); });
  const auto parts = [&](const Row& row, const Row& next) {
    if (empties(row) || empties(next)) {
      return empties(row) != empties(next);
    }
    const bool one_copy = row.table == next.table && adds_a_row(row) && adds_a_row(next);
    return in_order && !one_copy;
  };
  Result<> applied;
  while (applied && !rows.empty()) {
    const auto last = std::ranges::adjacent_find(rows, parts);
    const Rows run(rows.begin(), last == rows.end() ? last : last + 1);
    rows = rows.subspan(run.size());
    if (empties(run.front())) {
      std::vector<const Route*> routes;
      std::ranges::transform(run, std::back_inserter(routes),
                             [&](const Row& row) { return turn.routes[row.table]; });
      // The source has truncated their referrers too, perhaps in another batch.
      applied = truncate(routes, true, turn.call);
    } else {
      applied = apply_folded(turn, run, careful);
    }
  }
  return applied;
}

Result<> Writer::apply_folded(Turn& turn, Rows rows, bool careful) {
  std::vector<std::optional<Fold>> folds(turn.routes.size());
  for (const Row& row : rows) {
    const Route& route = *turn.routes[row.table];
    std::optional<Fold>& fold = folds[row.table];
    if (!fold) {
      fold.emplace(route.fold(turn.batch, careful));
    }
    if (!fold->add(row)) {
      if (Result<> flushed = flush(turn, route, *fold); !flushed) {
        return flushed;
      }
      fold->add(row);
    }
  }
  Result<> applied;
  for (std::size_t table = 0; applied && table < folds.size(); ++table) {
    applied = folds[table] ? flush(turn, *turn.routes[table], *folds[table]) : applied;
  }
  return applied;
}

Result<> Writer::flush(Turn& turn, const Route& route, Fold& fold) {
  prepare_for(route);
  Applier applier(session_, preamble_, turn.batch, route, turn.call);
  Result<> applied = applier.apply(fold.take(), entangled(route));
  turn.culprit = !applied && applier.blames_a_row() ? &route : nullptr;
  return applied;
}

Result<> Writer::refuse(Turn& turn, const Row& row, Error error) {
  const Route& route = *std::exchange(turn.culprit, nullptr);
  const Structure* const structure = route.table->structure.get();
  const bool is_newer =
      structure != nullptr && row.op != Op::read && settings_.has_changes &&
      turn.batch.origins[row.origin].transaction.unix_microseconds >= structure->unix_microseconds;
  if (is_newer && shows_a_change(route, turn.sqlstate, turn.violated)) {
    turn.written.outdated = true;
    return {};
  }
  // Such a row is not bad: it only came too early.
  if (turn.sqlstate == foreign_key_violation && entangled(route)) {
    error.hints.push_back(bypass_hint_);
    return fail(std::move(error));
  }
  error.hints.push_back(fmt::format("Alter {} so that it takes the row.", route.name.full()));
  turn.written.refusals.push_back({.row = static_cast<std::size_t>(&row - turn.batch.rows.data()),
                                   .reason = std::move(error.cause),
                                   .hints = std::move(error.hints)});
  return {};
}

Result<> Writer::empty(const Names& tables, Call& call) {
  std::vector<const Route*> routes;
  std::ranges::transform(tables, std::back_inserter(routes),
                         [&](const std::string& it) { return &routes_.at(it); });
  begin();
  // A cascade would empty tables that are not copied again.
  return truncate(routes, may_bypass_, call);
}

/// TRUNCATE refuses a table that another refers to, which protects the tables outside the job.
/// Where all the referrers are the job's, the rows may be deleted instead.
Result<> Writer::truncate(const std::vector<const Route*>& routes, bool may_delete, Call& call) {
  std::set<Oid> referrers;
  for (const Route* route : routes) {
    referrers.insert(ties_.at(route->oid).referrers.begin(), ties_.at(route->oid).referrers.end());
  }
  for (const Route* route : routes) {
    referrers.erase(route->oid);
  }
  const bool deletes = may_delete && !referrers.empty() &&
                       std::ranges::all_of(referrers, [&](Oid it) { return ties_.contains(it); });
  if (deletes) {
    for (const Route* route : routes) {
      prepare_for(*route);
      preamble_ += fmt::format("DELETE FROM {};", route->own_rows());
    }
  } else {
    // It also refuses a table with checks that are still deferred.
    preamble_ += fmt::format("SET CONSTRAINTS ALL IMMEDIATE; TRUNCATE {};{}",
                             joined(routes, ", ", &Route::own_rows),
                             entangled() ? "SET CONSTRAINTS ALL DEFERRED" : "");
  }
  return session_.run(
      "empty " + joined(routes, ", ", [](const Route* it) { return it->name.full(); }),
      std::exchange(preamble_, {}), call);
}

Result<> Writer::verify(bool all, Call& call) {
  std::vector<const Route*> routes;
  for (const auto& [source, route] : routes_) {
    if (all || touched_.erase(source) > 0) {
      routes.push_back(&route);
    }
  }
  if (routes.empty()) {
    return {};
  }
  Result<Answers> strays = session_.ask(
      "look at the target tables",
      fmt::format(strays_query,
                  text_array(routes, [](const Route* it) { return it->table->full_name(); }),
                  text_array(routes, [](const Route* it) { return sql(it->name); }),
                  text_array(routes, [](const Route* it) { return std::to_string(it->oid); })),
      call);
  if (!strays || strays->empty()) {
    return strays ? Result<>() : fail(strays.error());
  }
  const std::string source = strays->front().text();
  return fail(table_is_gone(settings_, source, routes_.at(source).name));
}

void Writer::prepare_for(const Route& route) {
  const bool bypass = ties_.at(route.oid).tied || route.repeats_a_trigger;
  if (may_bypass_ && std::exchange(bypassing_, bypass) != bypass) {
    preamble_ +=
        fmt::format("SET LOCAL session_replication_role = {};", bypass ? "replica" : "DEFAULT");
  }
}

bool Writer::entangled(const Route& route) const {
  return !may_bypass_ && ties_.at(route.oid).tied;
}

bool Writer::entangled() const {
  return !may_bypass_ && std::ranges::any_of(std::views::values(ties_), &Ties::tied);
}

}  // namespace sinkd::postgres::into
