#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "config/table_pattern.hpp"
#include "config/value.hpp"
#include "core/model/forum.hpp"
#include "core/model/plan.hpp"

namespace sinkd::config {

/// One entry of `overrides`. Of those that match a table, only the first counts.
struct Override {
  TablePattern pattern;
  Value settings;
};

/// The parts of a job that its connectors read. Each allows the keys of its own mapping,
/// `connection` among them.
struct JobEntry {
  std::string name;
  Mode mode = Mode::cdc;
  bool is_stream = false;
  Value from;
  Value into;
  Value format;
  Value envelope;
  Value csv;
  OnBadRecord on_bad_record = OnBadRecord::stall;
  // Only for a source that has tables.
  Value debezium;
  Value key;
  Value on_schema_change;
  Value on_truncate;
  std::vector<Override> overrides;
  /// For the destination to go by. Its `system` is empty after a mistake.
  SourcePlan source;
  Start start = Start::beginning;  ///< Likewise.
};

/// What one connection can do; the rest is left empty. The loader fills in each plan's
/// `connection`.
struct Endpoints {
  std::function<SourcePlan(const JobEntry&)> source;
  std::function<DestinationPlan(const JobEntry&)> destination;
  ConnectionPlan connection;
  std::function<ForumPlan(const std::string& cluster)> forum;
};

struct Connectors {
  /// Reads an entry of `connections`, `type` and `id_prefix` included.
  std::map<std::string, std::function<Endpoints(const Value& connection)>> by_type;
  /// For a `from` or an `into` that names no connection: local files.
  Endpoints without_connection;
};

}  // namespace sinkd::config
