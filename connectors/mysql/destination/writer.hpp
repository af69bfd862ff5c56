#pragma once

#include "connectors/mysql/destination/applier.hpp"
#include "core/model/destination.hpp"

namespace sinkd::mysql {

/// Stages rows in one transaction, and finds those that the server refuses.
class Writer {
 public:
  Writer(Session& session, const Settings& settings, ProgressTable& progress,
         std::size_t largest_statement)
      : session_(session),
        settings_(settings),
        progress_(progress),
        largest_statement_(largest_statement) {}

  void route(Route route);
  Result<> begin(Call& call);
  Result<Written> write(const Batch& batch, Call& call);
  Result<> commit(const Delta& delta, Call& call);
  /// Of all the targets.
  Result<> verify(Call& call);

 private:
  using Rows = std::span<const Row>;
  struct Turn {
    const Batch& batch;
    std::vector<const Route*> routes;
    Call& call;
    Written written;
    std::string objection;
  };

  Result<> verify(const Route& route, Call& call);
  Result<> try_rows(Turn& turn, Rows rows, bool careful);
  Result<> apply(Turn& turn, Rows rows, bool careful);
  Result<> flush(Turn& turn, const Route& route, sql::Fold& fold, bool then_empties);

  Session& session_;
  const Settings& settings_;
  ProgressTable& progress_;
  std::size_t largest_statement_;
  std::map<std::string, Route> routes_;  ///< By the source tables' full names.
  bool in_transaction_ = false;
  std::set<const Route*> touched_;
};

}  // namespace sinkd::mysql
