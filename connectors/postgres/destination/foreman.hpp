#pragma once

#include "connectors/postgres/destination/progress_table.hpp"
#include "connectors/postgres/destination/script.hpp"
#include "connectors/postgres/destination/writer.hpp"

namespace sinkd::postgres::into {

/// Carries out one `define` or `complete`, in rounds: it plans a script from what the site holds,
/// runs it, and looks again.
class Foreman {
 public:
  struct Crew {
    Session& session;
    ProgressTable& progress;
    Writer& writer;
    const Settings& settings;
    const Log& log;
  };

  Foreman(Crew crew, const Tables& tables, const Progress& defined, Call& call)
      : crew_(crew), tables_(tables), defined_(defined), call_(call) {}

  /// Its work commits together with the delta.
  Result<Delta> define();
  /// Commits each step, so that a crash costs one index at most.
  Result<Delta> complete(Stage stage);

 private:
  using Planner = std::function<void(Script&, const Target&)>;

  Result<> admit();
  Result<> create_tables();
  Result<> empty_tables();
  Result<> evolve_tables();
  Result<> finish();
  /// What there is new to remember. With nothing, no commit follows, so it commits itself.
  Result<Delta> conclude(bool indexed);

  Result<> round(const std::function<void(Script&)>& plan);
  Result<> for_each_target(const Planner& plan);
  Result<> for_own_targets(const Planner& plan);
  Result<> run(const Step& step);
  Result<> begin();
  Result<> inspect();

  Crew crew_;
  const Tables& tables_;
  const Progress& defined_;
  Call& call_;
  Site site_;
  bool commits_steps_ = false;
};

}  // namespace sinkd::postgres::into
