#include "core/supervisor/definitions.hpp"

namespace sinkd {
namespace {

using Telling = std::function<Result<Delta>(Destination&, const Tables&, const Progress&, Call&)>;

void describe(Dataflow& flow, const Tables& tables, std::move_only_function<void(Tables)> then) {
  if (tables.empty() || !flow.plan.destination.builds_tables) {
    then(tables);
    return;
  }
  flow.source.when_free([&flow, tables, then = std::move(then)]() mutable {
    flow.source.call(
        "describing the tables",
        [tables](Source& it, Call& call) { return it.describe(tables, call); }, std::move(then));
  });
}

void tell(Dataflow& flow, const char* activity, const Tables& tables, Telling telling, Task done) {
  describe(flow, tables,
           [&flow, activity, telling = std::move(telling),
            done = std::move(done)](Tables described) mutable {
             flow.destination.call(
                 activity,
                 [telling, described = std::move(described), defined = flow.ledger.destination()](
                     Destination& it, Call& call) { return telling(it, described, defined, call); },
                 [&flow, done = std::move(done)](const Delta& learnt) mutable {
                   flow.ledger.record(learnt, Ledger::destination_prefix);
                   done();
                 });
           });
}

}  // namespace

Tables undefined(const Dataflow& flow, const Tables& tables) {
  Tables fresh;
  for (const TableRef& table : tables) {
    const auto known = flow.defined.find(table->full_name());
    if (known == flow.defined.end() || (known->second != table && *known->second != *table)) {
      fresh.push_back(table);
    }
  }
  return fresh;
}

void define(Dataflow& flow, const Tables& tables, Task done) {
  if (tables.empty()) {
    done();
    return;
  }
  for (const TableRef& table : tables) {
    flow.defined[table->full_name()] = table;
  }
  tell(flow, "preparing the destination", tables, &Destination::define, std::move(done));
}

void complete(Dataflow& flow, Stage stage, Task done) {
  Tables tables;
  for (const auto& [name, table] : flow.defined) {
    tables.push_back(table);
  }
  tell(
      flow, "completing the tables", tables,
      [stage](Destination& it, const Tables& all, const Progress& defined, Call& call) {
        return it.complete(all, stage, defined, call);
      },
      std::move(done));
}

}  // namespace sinkd
