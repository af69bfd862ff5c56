#include "connectors/mysql/destination/writer.hpp"

#include "connectors/mysql/destination/objections.hpp"
#include "connectors/mysql/source/link.hpp"

namespace sinkd::mysql {

void Writer::route(Route route) {
  const std::string source = route.table->full_name();
  routes_.insert_or_assign(source, std::move(route));
}

Result<> Writer::begin(Call& call) {
  return std::exchange(in_transaction_, true) ? Result<>()
                                              : session_.run("begin a transaction", "BEGIN", call);
}

Result<Written> Writer::write(const Batch& batch, Call& call) {
  Turn turn{.batch = batch, .call = call};
  Result<> done = begin(call);
  for (const TableRef& table : batch.tables) {
    const Route& route = routes_.at(table->full_name());
    turn.routes.push_back(&route);
    done = done && touched_.insert(&route).second ? verify(route, call) : done;
  }
  done = done ? try_rows(turn, batch.rows, false) : done;
  if (!done) {
    return fail(done.error());
  }
  turn.written.messages = batch.rows.size() - turn.written.refusals.size();
  turn.written.bytes = batch.bytes.size();
  return std::move(turn.written);
}

/// All at once if it can; else in halves, down to the row that is at fault.
Result<> Writer::try_rows(Turn& turn, Rows rows, bool careful) {
  constexpr auto doing = "write rows";
  if (settings_.gives_up_on(rows, turn.batch, turn.written)) {
    return {};
  }
  turn.objection.clear();
  Result<> done = session_.run(doing, "SAVEPOINT attempt", turn.call);
  done = done ? apply(turn, rows, careful) : done;
  if (done || turn.objection.empty()) {
    return done;
  }
  if (done = session_.run(doing, "ROLLBACK TO attempt", turn.call); !done || !careful) {
    return done ? try_rows(turn, rows, true) : done;
  }
  if (rows.size() == 1) {
    // The source took this row, perhaps under a rule that has changed since it was described.
    const Structure* const structure = turn.routes[rows[0].table]->table->structure.get();
    turn.written.outdated =
        turn.written.outdated ||
        (structure != nullptr && rows[0].op != Op::read && settings_.has_changes &&
         turn.batch.origins[rows[0].origin].transaction.unix_microseconds >=
             structure->unix_microseconds);
    turn.written.refusals.push_back(
        {.row = static_cast<std::size_t>(rows.data() - turn.batch.rows.data()),
         .reason = fmt::format("{} refuses it: {}", name_of(turn.routes[rows[0].table]->name),
                               turn.objection),
         .hints = {"Alter the target table so that it takes the row."}});
    return {};
  }
  done = try_rows(turn, rows.first(rows.size() / 2), true);
  return done ? try_rows(turn, rows.subspan(rows.size() / 2), true) : done;
}

/// Foreign keys are not checked, so the order among tables does not matter.
Result<> Writer::apply(Turn& turn, Rows rows, bool careful) {
  std::vector<std::optional<sql::Fold>> folds(turn.routes.size());
  Result<> done;
  for (auto row = rows.begin(); done && row != rows.end(); ++row) {
    const Route& route = *turn.routes[row->table];
    std::optional<sql::Fold>& fold = folds[row->table];
    if (!fold) {
      fold.emplace(route.fold(turn.batch, careful));
    }
    if (row->op == Op::truncate && route.way != sql::Way::appended) {
      done = flush(turn, route, *fold, true);
    } else if (!fold->add(*row)) {
      done = flush(turn, route, *fold, false);
      fold->add(*row);
    }
  }
  for (std::size_t table = 0; done && table < folds.size(); ++table) {
    done = folds[table] ? flush(turn, *turn.routes[table], *folds[table], false) : done;
  }
  return done;
}

Result<> Writer::flush(Turn& turn, const Route& route, sql::Fold& fold, bool then_empties) {
  Applier applier(session_, route, turn.batch, largest_statement_, turn.call);
  Result<> done = applier.apply(fold.take());
  done = done && then_empties ? applier.empty_the_table() : done;
  turn.objection = applier.objection();
  return done;
}

/// MySQL gives a table no lasting identity, so the progress notes which ones have rows.
Result<> Writer::commit(const Delta& delta, Call& call) {
  Result<> done = begin(call);
  for (const Route* const route : std::exchange(touched_, {})) {
    const Result<bool> filled = done ? has_rows(session_, route->name, call) : fail(done.error());
    progress_.set_own(Target::filled_key(route->name), filled == true ? route->created_at : "");
    done = filled ? done : fail(filled.error());
  }
  in_transaction_ = false;
  return done ? progress_.commit(delta, call) : done;
}

Result<> Writer::verify(Call& call) {
  Result<> fine;
  for (const auto& [source, route] : routes_) {
    fine = fine && !touched_.contains(&route) ? verify(route, call) : fine;
  }
  return fine;
}

Result<> Writer::verify(const Route& route, Call& call) {
  const Result<bool> filled = has_rows(session_, route.name, call);
  const std::string filled_when = progress_.own(Target::filled_key(route.name));
  bool is_gone =
      filled ? !*filled && !filled_when.empty() : session_.error_number() == errors::no_such_table;
  if (is_gone && filled && settings_.appends) {
    // Its old rows may just have been cleared out.
    const auto standing = Definition::read(session_, route.name, call);
    is_gone = !standing || !*standing || (*standing)->created_at != filled_when;
  }
  if (is_gone) {
    return fail(table_is_gone(settings_, route.table->full_name(), route.name));
  }
  return filled ? Result<>() : fail(filled.error());
}

}  // namespace sinkd::mysql
