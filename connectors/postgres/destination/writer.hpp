#pragma once

#include "connectors/postgres/destination/route.hpp"
#include "core/model/destination.hpp"

namespace sinkd::postgres::into {

/// Stages batches in the session's transaction, and finds the rows that the target refuses.
class Writer {
 public:
  Writer(Session& session, const Settings& settings) : session_(session), settings_(settings) {}

  /// Takes on the site's targets, which must all exist.
  Result<> learn(const Site& site, Call& call);

  Result<Written> write(const Batch& batch, Call& call);
  /// Within a transaction. The tables are named by their sources.
  Result<> empty(const Names& tables, Call& call);

  /// Fails unless the targets are still the very same tables: all, or those written since the last
  /// such test.
  Result<> verify(bool all, Call& call);

  /// Whether some table has constraints that the order of the rows may break.
  [[nodiscard]] bool entangled() const;

 private:
  using Rows = std::span<const Row>;

  /// One batch on its way.
  struct Turn {
    const Batch& batch;
    std::vector<const Route*> routes;
    Call& call;
    Written written;
    const Route* culprit = nullptr;  ///< Set if the last failure was the fault of one of its rows.
    std::string sqlstate;
    std::string violated;
  };

  void begin();
  /// What fails as a whole is tried in halves, down to single rows in the source's own order.
  Result<> place(Turn& turn, Rows rows);
  Result<> attempt(Turn& turn, Rows rows, bool careful);
  Result<> apply(Turn& turn, Rows rows, bool careful);
  Result<> apply_folded(Turn& turn, Rows rows, bool careful);
  Result<> flush(Turn& turn, const Route& route, Fold& fold);
  Result<> refuse(Turn& turn, const Row& row, Error error);
  Result<> truncate(const std::vector<const Route*>& routes, bool may_delete, Call& call);

  /// Has the server check the table's ties, or not, from the next statement on.
  void prepare_for(const Route& route);
  [[nodiscard]] bool entangled(const Route& route) const;

  Session& session_;
  const Settings& settings_;
  std::map<std::string, Route> routes_;  ///< By the source tables' names.
  std::map<Oid, Ties> ties_;
  std::set<std::string> touched_;
  bool may_bypass_ = false;
  std::string bypass_hint_;
  std::string preamble_;
  bool has_begun_ = false;  ///< Else an open transaction is one that `define` has left.
  bool has_savepoint_ = false;
  std::optional<bool> bypassing_;
};

/// How to let a role write tied tables in any order.
std::string bypass_hint(const Site& site);

}  // namespace sinkd::postgres::into
