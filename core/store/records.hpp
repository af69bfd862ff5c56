#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/lifecycle/sink_lifecycle.hpp"
#include "core/lifecycle/tally.hpp"

namespace sinkd {

/// All that is known about one sink. A dropped sink keeps its record, for `release`.
struct SinkRecord {
  std::uint64_t number = 0;  ///< Never reused.
  std::string name;
  std::string type;
  std::string cluster;
  std::string progress_key;
  std::string source_connection;
  std::string destination_connection;

  SinkState state;
  std::optional<WallTime> next_retry_at;
  bool hydrated = false;

  Volume staged;
  Volume committed;
  std::uint64_t lag_bytes = 0;
  std::uint64_t lost_bytes = 0;
  std::optional<WallTime> last_commit_at;

  [[nodiscard]] std::string id() const { return "u" + std::to_string(number); }
  bool operator==(const SinkRecord&) const = default;
};

struct Transition {
  std::string sink_id;
  std::string name;
  SinkState state;
};

/// A record that was skipped, or a range that was lost at the source.
struct Rejection {
  WallTime occurred_at;
  std::string name;
  std::string record_id;  ///< A retry that rejects it again adds no second row.
  std::string position;
  std::string reason;
  std::string table;
  std::string key;
};

/// `sinkd scale`, which holds until the file's value is no longer `configured`.
struct Scaling {
  int configured = 0;
  int replicas = 0;

  bool operator==(const Scaling&) const = default;
};

/// What a daemon must remember besides its configuration.
struct Intent {
  std::set<std::string> paused;            ///< Names of jobs.
  std::map<std::string, Scaling> scaling;  ///< By cluster.
  /// By progress key, the last generation seen committed: it tells "progress gone" from "new".
  std::map<std::string, std::uint64_t> witnesses;

  /// 0 if none.
  [[nodiscard]] std::uint64_t witnessed(const std::string& progress_key) const {
    const auto found = witnesses.find(progress_key);
    return found == witnesses.end() ? 0 : found->second;
  }

  bool operator==(const Intent&) const = default;
};

/// What one transaction writes.
struct Changes {
  std::optional<std::string> node;
  std::optional<Intent> intent;
  std::map<std::uint64_t, SinkRecord> sinks;  ///< By number.
  std::vector<Transition> transitions;
  std::vector<Rejection> rejections;
  std::optional<WallTime> forget_before;
};

/// What the last daemon left.
struct Remembered {
  std::optional<std::string> node;
  Intent intent;
  std::vector<SinkRecord> sinks;  ///< Oldest first.
};

/// As the relations spell it: `2026-09-11 21:25:14.616+00`.
std::string time_text(WallTime time);
/// That, RFC 3339, or less of either, down to a date. UTC unless it names an offset.
std::optional<WallTime> parse_time(const std::string& text);

/// The `details` column: a JSON object, or nothing if there is nothing to say.
std::optional<std::string> details_text(const SinkState& state);
void read_details(std::string_view details, SinkState& state);

}  // namespace sinkd
