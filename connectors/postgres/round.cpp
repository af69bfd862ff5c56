#include "connectors/postgres/round.hpp"

#include <fmt/core.h>

#include "connectors/postgres/quoting.hpp"

namespace sinkd::postgres {
namespace {

constexpr auto import_statement = R"(
  BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT {}; SAVEPOINT bare;
  SELECT greatest(pg_snapshot_xmin(s)::text::bigint, pg_snapshot_xmax(s)::text::bigint),
         (extract(epoch FROM now()) * 1000000)::bigint, ARRAY(SELECT pg_snapshot_xip(s))
  FROM pg_current_snapshot() s)";

/// A slot's snapshot counts a commit as soon as it is in the log, perhaps before other sessions do.
/// Reading its rows before then could mark them as rolled back.
constexpr auto settling_query = R"(
  SELECT pg_snapshot_xmax(s) >= '{0}' AND NOT EXISTS (
    SELECT FROM pg_snapshot_xip(s) open WHERE open < '{0}' AND open <> ALL ({1}::xid8[]))
  FROM pg_current_snapshot() s)";

constexpr auto layout_query = R"(
  WITH RECURSIVE tree(oid) AS (
    SELECT {0}::oid UNION ALL
    SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid
    JOIN pg_class c ON c.oid = inhrelid AND relispartition)
  SELECT ARRAY(SELECT (oid, relnamespace, relname, relfilenode)::text FROM pg_class
               WHERE oid = ANY (ARRAY(SELECT oid FROM tree)) ORDER BY oid) ||
         ARRAY(SELECT (attnum, attname, atttypid, atttypmod, attcollation)::text FROM pg_attribute
               WHERE attrelid = {0} AND attnum > 0 ORDER BY attnum))";

}  // namespace

Result<Round> Round::begin(const Options& options, Session& control, SlotPatience& patience,
                           Call& call) {
  Result<SlotMaker> maker = SlotMaker::start(options.server, control, options.copy_slot,
                                             SlotMaker::Purpose::snapshot, patience, call);
  if (!maker) {
    return fail(maker.error());
  }
  return Round(options, std::move(*maker));
}

Result<bool> Round::prepare(Session& control, Call& call) {
  if (maker_) {
    const Result<std::optional<SlotMaker::Made>> made = maker_->poll(control, call);
    if (!made || !*made) {
      return made ? Result<bool>(false) : fail(made.error());
    }
    if (const Result<> imported = import(**made, call); !imported) {
      return fail(imported.error());
    }
    maker_.reset();
  }
  if (!settling_query_.empty()) {
    Result<Answer> settled = control.ask_one("take a snapshot", settling_query_, call);
    if (!settled) {
      return fail(settled.error());
    }
    if (settled->flag()) {
      settling_query_.clear();
    }
  }
  return settling_query_.empty();
}

Result<> Round::import(const SlotMaker::Made& made, Call& call) {
  Result<Session> view = Session::connect(server_, Session::Kind::sql, call);
  Result<Answer> row =
      view ? view->ask_one("take a snapshot", fmt::format(import_statement, literal(made.snapshot)),
                           call)
           : fail(view.error());
  if (!row) {
    return fail(row.error());
  }
  view_ = std::move(*view);
  place_ = made.start;
  moment_ = {.id = row->number<std::uint64_t>(), .unix_microseconds = row->number<std::int64_t>()};
  settling_query_ = fmt::format(settling_query, moment_.id, literal(row->text()));
  return {};
}

void Round::wait(Duration longest, const std::stop_token& stop) const {
  if (maker_) {
    maker_->wait(longest, stop);
  } else {
    view_->wait(longest, stop);
  }
}

std::string Round::activity() const {
  if (maker_) {
    return maker_->activity().empty() ? "" : maker_->activity() + ", to take a snapshot";
  }
  return settling_query_.empty() ? "" : "waiting for a commit to be confirmed, to take a snapshot";
}

Result<bool> Round::hold(const Listing& table, Session& control, Call& call) {
  const std::string doing = "lock " + table.full_name();
  const std::string layout = fmt::format(layout_query, table.oid);
  // Unlike LOCK, a query needs no right to the columns that are left out.
  Result<Answer> then = view_->ask_one(
      doing,
      fmt::format("ROLLBACK TO bare; SELECT FROM {} LIMIT 0; {}", table.own_rows_sql(), layout),
      call);
  if (!then && (view_->sqlstate() == lock_not_available || view_->sqlstate() == undefined_table)) {
    return false;
  }
  Result<Answer> now = then ? control.ask_one(doing, layout, call) : then;
  if (!now) {
    return fail(now.error());
  }
  return then->text() == now->text();
}

}  // namespace sinkd::postgres
