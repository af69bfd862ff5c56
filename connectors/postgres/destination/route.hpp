#pragma once

#include "connectors/postgres/destination/binary_copy.hpp"
#include "connectors/postgres/destination/site.hpp"

namespace sinkd::postgres::into {

using sinkd::sql::Addition;
using sinkd::sql::Cells;
using sinkd::sql::Effect;
using sinkd::sql::Fold;
using sinkd::sql::Update;
using sinkd::sql::Way;

/// How the rows of one shape reach their target.
struct Route {
  struct Lane {
    std::size_t cell = 0;  ///< Its place in a row.
    TargetColumn column;
    bool in_key = false;
    std::optional<std::string> stand_in;  ///< For a value that the source has left out.
    BinaryForm binary = nullptr;
  };

  static Route of(const Target& target, const Settings& settings);

  [[nodiscard]] Fold fold(const Batch& batch, bool careful) const;
  /// For UPDATE, DELETE and TRUNCATE. The rows of tables that inherit from it are not its own.
  [[nodiscard]] std::string own_rows() const;

  TableRef table;
  TableName name;
  Oid oid = 0;
  bool partitioned = false;
  bool own = false;
  bool repeats_a_trigger = false;
  std::vector<Lane> lanes;
  Names stored_columns;  ///< All the target's, but for the generated ones.
  Way way = Way::appended;
  bool marks_operations = false;
  bool repairs_text = false;
  bool unique = false;          ///< The target itself refuses a second row with one key.
  bool copies_replace = false;  ///< A copied row takes the place of one with its key.
  bool same_types = false;      ///< As the source's.
};

/// The constraints that depend on the order in which a table gets its rows.
struct Ties {
  /// For all these tables of one job.
  static Result<std::map<Oid, Ties>> read(Session& session, const std::set<Oid>& tables,
                                          Call& call);

  /// It has a deferrable constraint, or a foreign key from or to a table of the job.
  bool tied = false;
  std::set<Oid> referrers;  ///< The tables whose foreign keys point at it.
};

}  // namespace sinkd::postgres::into
