#pragma once

#include <map>
#include <set>

#include "connectors/postgres/session.hpp"
#include "core/model/structure.hpp"

namespace sinkd::postgres::into {

/// What some objects of the source refer to, however indirectly. An object's id is its address in
/// `pg_depend`, as `CATALOG/OID/COLUMN`.
class Dependencies {
 public:
  struct ColumnUse {
    Oid table = 0;
    std::string name;
  };

  /// `users` are only followed; `objects` are described as well.
  static Result<Dependencies> read(Session& session, const Names& users, const Names& objects,
                                   Call& call);

  /// The object itself. An array type stands for its elements' type.
  [[nodiscard]] Structure::Needs object(const std::string& id) const;
  [[nodiscard]] Structure::Needs needs_of(const std::string& id) const;
  [[nodiscard]] std::vector<ColumnUse> columns_of(const std::string& id) const;

 private:
  /// Returns the objects that are new.
  Result<Names> follow(Session& session, const Names& ids, Call& call);
  /// Returns those that a copy can bring along.
  Result<Names> describe(Session& session, const Names& ids, Call& call);
  Result<> read_sequences(Session& session, const Names& ids, Call& call);

  std::multimap<std::string, std::string> references_;
  std::multimap<std::string, ColumnUse> columns_;
  std::map<std::string, std::shared_ptr<Structure::Need>> objects_;
  std::set<std::string> implied_;
};

}  // namespace sinkd::postgres::into
