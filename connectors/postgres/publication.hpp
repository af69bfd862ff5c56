#pragma once

#include <map>
#include <optional>

#include "connectors/postgres/catalog.hpp"
#include "connectors/postgres/errors.hpp"

namespace sinkd::postgres {

/// Decides whose changes the server sends. What happens to a table outside it is never sent.
struct Publication {
  static Result<std::optional<Publication>> read(Session& session, const std::string& name,
                                                 Call& call);

  /// Different whenever the table has been out of it in between. Empty if it is out now.
  [[nodiscard]] std::string membership(const TableFacts& table) const;
  /// Why it would leave out some changes of any table.
  [[nodiscard]] Errors problems() const;
  /// Likewise, for one of its tables.
  [[nodiscard]] Errors problems(const TableFacts& table) const;

  struct Member {
    Oid oid = 0;
    bool filtered = false;  ///< By rows or by columns.
  };

  std::string name;
  Oid oid = 0;
  std::string version;  ///< Changes with its settings, but not with its tables.
  bool owned = false;
  bool all_tables = false;
  bool all_operations = false;
  bool via_root = false;
  bool generated_columns = false;
  std::map<Oid, Member> members;  ///< By table, or by schema.
};

/// Makes it afresh, with no tables.
Result<> create_publication(Session& session, const std::string& name, Call& call);
Result<> drop_publication(Session& session, const std::string& name, Call& call);
Result<> publish(Session& session, const std::string& name, const Listing& table, Call& call);
Result<> unpublish(Session& session, const std::string& name, const Listing& table, Call& call);

/// `ONLY` keeps the tables that inherit from it out.
std::string publishing_statement(const std::string& name, const Listing& table);

}  // namespace sinkd::postgres
