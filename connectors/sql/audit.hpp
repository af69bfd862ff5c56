#pragma once

#include <memory>

#include "connectors/sql/writing.hpp"
#include "core/model/audit.hpp"

namespace sinkd::sql {

/// Reads the tables of a database that a job writes to.
class TargetReader {
 public:
  /// Is given some rows, as a cell for each of the columns.
  using TakeRows = std::function<void(const Batch& batch)>;

  virtual ~TargetReader() = default;

  /// Nothing if there is no such table.
  virtual Result<std::optional<std::vector<Column>>> columns_of(const TableName& table,
                                                                Call& call) = 0;
  /// All its rows, from one snapshot, in the text forms of `Type`.
  virtual Result<> read(const TableName& table, const std::vector<Column>& columns,
                        const TakeRows& take, Call& call) = 0;
  /// Whether the job has ever written this column of the source.
  [[nodiscard]] virtual bool has_delivered(const Table& source, const std::string& column,
                                           const Progress& defined) const = 0;
};

/// `system` is the target's, as in Table::system.
std::unique_ptr<Audit> make_audit(Writing settings, std::string system, std::string node,
                                  std::unique_ptr<TargetReader> reader);

}  // namespace sinkd::sql
