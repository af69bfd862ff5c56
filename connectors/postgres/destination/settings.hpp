#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "config/connector.hpp"
#include "connectors/postgres/options.hpp"
#include "core/model/structure.hpp"

namespace sinkd::postgres::into {

constexpr std::size_t longest_name = 63;
constexpr std::string_view progress_table_name = "_sinkd_progress";
constexpr std::string_view op_column = "_op";
constexpr auto usual_schema = "public";

enum class IfNotEmpty : std::uint8_t { fail, append, truncate, upsert };

/// A checked `into`.
struct Settings {
  static Settings read(const config::JobEntry& entry, const Server& server);

  [[nodiscard]] TableName target_of(const Table& source) const;
  [[nodiscard]] bool marks_operations() const { return appends && has_changes; }
  /// Rows are told apart by their key, if they have one.
  [[nodiscard]] bool uses_keys() const { return !appends || if_not_empty == IfNotEmpty::upsert; }

  Server server;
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

}  // namespace sinkd::postgres::into
