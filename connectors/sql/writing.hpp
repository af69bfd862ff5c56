#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <utility>

#include "config/connector.hpp"
#include "connectors/sql/fold.hpp"
#include "connectors/sql/words.hpp"
#include "core/model/structure.hpp"
#include "core/model/text.hpp"

namespace sinkd::sql {

constexpr std::string_view progress_table_name = "_sinkd_progress";
constexpr std::string_view op_column = "_op";

enum class IfNotEmpty : std::uint8_t { fail, append, truncate, upsert };

/// A checked `into`.
struct Writing {
  struct Dialect {
    std::string product;
    std::string usual_schema;
    std::string usual_table;
    std::size_t longest_name = 0;
  };

  static Writing read(const config::JobEntry& entry, const Dialect& dialect);

  /// All but what makes the destination. Commits are frequent, since an open transaction holds
  /// locks, and keeps a source on the same PostgreSQL from making a slot.
  [[nodiscard]] DestinationPlan plan(std::string system, std::string id_prefix) const;
  [[nodiscard]] Way way_of(const Table& source) const;
  /// Refuses them all, once a job that does not skip is sure to stall before them.
  bool gives_up_on(std::span<const Row> rows, const Batch& batch, Written& written) const;
  [[nodiscard]] std::string reset_command(const std::string& source) const;
  [[nodiscard]] TableName target_of(const Table& source) const;
  [[nodiscard]] bool marks_operations() const { return appends && has_changes; }
  /// Rows are told apart by their key, if they have one.
  [[nodiscard]] bool uses_keys() const { return !appends || if_not_empty == IfNotEmpty::upsert; }

  Dialect dialect;
  std::string job;
  bool is_stream = false;
  bool has_changes = false;
  bool from_files = false;
  bool skips_bad_records = false;
  bool appends = false;  ///< The envelope is `append`.
  IfNotEmpty if_not_empty = IfNotEmpty::fail;
  TableName table;  ///< With its placeholders.
  std::vector<std::pair<config::TablePattern, std::optional<TableName>>> overrides;
};

/// Refuses a job's rows in the progress table, whose `_format` is `found`.
Error unknown_layout(const ErrorMaker& error, std::string_view table, std::string_view job,
                     std::string_view found);

/// Objects if several source tables have this target: their keys would collide, and truncating one
/// would empty both.
template <typename Site, typename Object>
void examine_sharing(const Site& site, const Writing& settings, const TableName& target,
                     std::string_view shown_as, const Object& object) {
  std::set<std::string> sources;
  for (const auto& other : site.targets) {
    if (other.name == target) {
      sources.insert(other.table->full_name());
    }
  }
  for (const auto& [table, memory] : site.memories) {
    if (memory.target == target) {
      sources.insert(table);
    }
  }
  if (sources.size() > 1 && settings.uses_keys()) {
    object(fmt::format("{} would all go into {}", printable(joined(sources)), shown_as),
           Names{"Put {schema} and {table} in `table`, or name each target in `overrides`.",
                 "To gather their rows in one table, set `envelope: append`."});
  }
}

}  // namespace sinkd::sql
