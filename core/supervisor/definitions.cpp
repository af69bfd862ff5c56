#include "core/supervisor/definitions.hpp"

namespace sinkd {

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
  for (const TableRef& table : tables) {
    flow.defined[table->full_name()] = table;
  }
  flow.destination.call(
      "preparing the destination",
      [tables, defined = flow.ledger.destination()](Destination& it, Call& call) {
        return tables.empty() ? Result<Delta>() : it.define(tables, defined, call);
      },
      [&flow, done = std::move(done)](const Delta& learnt) mutable {
        flow.ledger.record(learnt, Ledger::destination_prefix);
        done();
      });
}

}  // namespace sinkd
