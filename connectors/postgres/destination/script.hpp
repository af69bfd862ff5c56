#pragma once

#include "connectors/postgres/destination/site.hpp"

namespace sinkd::postgres::into {

struct Step {
  std::string doing;  ///< Completes "cannot ...".
  std::string sql;
  Delta made;     ///< For ProgressTable::note_made.
  Names excused;  ///< The SQLSTATEs on which the job goes on without it.
  std::string hint;
};

/// The statements that change a site. It keeps the site's names and stock up to date as it grows,
/// so that nothing is made twice.
class Script {
 public:
  explicit Script(Site& site) : site_(site) {}

  void add(Step step) { steps_.push_back(std::move(step)); }
  void alter(const TableName& table, const std::string& actions, std::string hint = {});
  void comment(const std::string& object, const std::string& text);
  void supply_schema(const std::string& schema);
  /// Makes those that are missing. If one cannot be made, notes `user` as left behind instead.
  bool supply(const Structure::Needs& needs, const std::string& user);
  void leave(std::string what) { left_behind_.insert(std::move(what)); }

  /// Takes a name for an index or a sequence: this one, or one like it if that is in use.
  std::string reserve(const TableName& wish, const Target& target);

  [[nodiscard]] const Site& site() const { return site_; }
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  [[nodiscard]] const std::set<std::string>& left_behind() const { return left_behind_; }

 private:
  Site& site_;
  std::vector<Step> steps_;
  std::set<std::string> left_behind_;
};

/// The name in the target for a partition, an index or a sequence of the source table. It follows
/// the table to its schema, and starts with the table's name if that has changed.
TableName relocated(const TableName& original, const Target& target);

}  // namespace sinkd::postgres::into
