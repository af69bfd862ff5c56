#pragma once

#include <map>
#include <set>

#include "connectors/postgres/pgoutput.hpp"
#include "connectors/postgres/session.hpp"
#include "core/model/table.hpp"

namespace sinkd::postgres {

/// What the catalog says about some types, and about those that they are built on.
class Types {
 public:
  static Result<Types> load(Session& session, const std::set<Oid>& oids, Call& call);

  /// A domain counts as its base type. A type that is unknown, or has been dropped, is text.
  [[nodiscard]] Column column(const Declaration& declaration) const;

  struct Base {
    std::string sql;               ///< With no length, so that a cast to it cuts nothing off.
    std::string extension_schema;  ///< Where its operators are, unless they are built in.

    std::string closed_schema;  ///< Its schema, if the role may not name what is in it.

    bool operator==(const Base&) const = default;
  };
  [[nodiscard]] Base base(Oid type) const;

 private:
  struct Entry {
    std::string name;
    char kind = 'b';
    Oid underlying = 0;  ///< Of a domain.
    int modifier = -1;   ///< Likewise.
    Oid element = 0;     ///< Of an array.
    Base base;
    std::vector<std::string> labels;
  };

  /// Follows domains to their end, and picks up their modifier.
  [[nodiscard]] const Entry& beneath_domains(Oid type, int& modifier) const;

  std::map<Oid, Entry> entries_;
};

/// Rewrites a value of the type `money`, or an array of them, as decimals.
Cell money_as_decimal(Cell cell, bool array, std::string& bytes);

}  // namespace sinkd::postgres
