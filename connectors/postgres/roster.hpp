#pragma once

#include <unordered_map>

#include "connectors/postgres/gaps.hpp"
#include "connectors/postgres/shape.hpp"
#include "core/model/log.hpp"

namespace sinkd::postgres {

/// The job's tables: keeps their records in step with the catalog, and the publication with them.
class Roster {
 public:
  Roster(const Options& options, Session& control, Log log, const Bookmark& bookmark);

  /// Looks at the catalog afresh. Fails on a gap; takes on the tables that are new and fit.
  Result<> update(const Gaps& gaps, Call& call);
  /// Takes what is no longer wanted out of the job's own publication. That cannot be undone, so
  /// only the writer of the progress may.
  Result<> prune(Call& call);

  /// For rows that are about to be delivered. Fails if the job may not change to that shape.
  Result<Shape> adopt(Tracked& tracked, const Relation& relation, Call& call);
  /// The tables as they are now, but for those whose earlier shape may still be in the log.
  Tables settled_tables();
  /// Once the log is read to its head: adopts and returns the shapes that are not delivered yet.
  Result<Tables> settle_tables(Call& call);

  /// Also by a leaf, under whose name changes come from before the publication was set not to.
  [[nodiscard]] Tracked* find(Oid table) const;
  [[nodiscard]] std::vector<Tracked*> to_copy();
  [[nodiscard]] bool copied() const { return uncopied_ == 0; }
  [[nodiscard]] bool any_row_copied() const;
  void cursor_moved(Tracked& tracked);
  void truncated(Tracked& tracked);

  /// The changes to the records since the last call.
  Delta take_delta();
  [[nodiscard]] const Survey& survey() const { return survey_; }
  /// Why some selected tables are not taken on.
  [[nodiscard]] const Errors& obstacles() const { return obstacles_; }
  void describe(Health& health) const;

 private:
  Result<> look(const Gaps& gaps, Call& call);
  /// Whether it has published any.
  Result<bool> publish_newcomers(Call& call);
  Result<> enrol(const TableFacts& table, Call& call);
  void forget_idle_resets();
  void refresh(Tracked& tracked);
  Result<> estimate(Call& call);

  const Options& options_;
  Session& control_;
  Log log_;
  const Bookmark& bookmark_;
  Survey survey_;
  std::map<std::string, Tracked> tables_;
  std::unordered_map<Oid, Tracked*> by_oid_;
  std::unordered_map<Oid, Tracked*> by_leaf_;
  std::size_t uncopied_ = 0;
  std::map<std::string, Start, std::less<>> resets_;  ///< Each waits for its table to be taken on.
  bool first_update_ = true;
  Errors obstacles_;
  std::vector<std::string> surprises_;
  Delta delta_;
  std::set<const Tracked*> moved_;
};

}  // namespace sinkd::postgres
