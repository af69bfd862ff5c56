#pragma once

#include "connectors/mysql/destination/writer.hpp"

namespace sinkd::mysql {

/// Checks, makes and completes the targets, between commits.
class Foreman {
 public:
  Foreman(Session& session, const Settings& settings, ProgressTable& progress,
          const Progress& defined, Call& call)
      : session_(session),
        settings_(settings),
        progress_(progress),
        defined_(defined),
        call_(call) {}

  Findings check(const Tables& tables);
  Result<Delta> define(const Tables& tables, Writer& writer);
  Result<Delta> complete(const Tables& tables, Stage stage, Writer& writer);

 private:
  Result<Site> survey(const Tables& tables);
  Result<> check_rights(const Target& target);
  Result<> prepare(Target& target, Writer& writer);
  Result<> alter(Target& target, const Names& statements);
  Result<> add_indexes(const Target& target, Stage stage);
  Result<> finish(const Target& target, const Site& site);
  Result<> require_no_orphans(const Definition::ForeignKey& key, const TableName& child,
                              const TableName& parent);
  Delta route(const Site& site, Writer& writer);

  Session& session_;
  const Settings& settings_;
  ProgressTable& progress_;
  const Progress& defined_;
  Call& call_;
};

}  // namespace sinkd::mysql
