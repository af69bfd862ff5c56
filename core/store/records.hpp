#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/lifecycle/sink_lifecycle.hpp"
#include "core/lifecycle/stream_lifecycle.hpp"
#include "core/lifecycle/tally.hpp"
#include "core/model/plan.hpp"

namespace sinkd {

/// Where a job keeps things, so that they can be released when it has no plan any more.
struct Footprint {
  std::string progress_key;
  std::string source_connection;  ///< Empty if the source keeps nothing for it.
  std::string destination_connection;
  std::string destination_place;

  static Footprint of(const JobPlan& plan, const JobContext& context) {
    return {.progress_key = context.progress_key,
            .source_connection = plan.source.has_changes ? plan.source.connection : "",
            .destination_connection = plan.destination.connection,
            .destination_place = plan.destination.place};
  }
  bool operator==(const Footprint&) const = default;
};

/// All that is known about one sink. A dropped sink keeps its record, for `release`.
struct SinkRecord {
  std::uint64_t number = 0;  ///< Never reused.
  std::string name;
  std::string type;
  std::string cluster;
  Footprint footprint;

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

constexpr std::string_view name_of(Mode mode) {
  return mode == Mode::load ? "load" : "cdc";
}

/// One run of a stream; or a stream that is ready for its first.
struct StreamRecord {
  std::uint64_t number = 0;  ///< Never reused.
  std::string name;
  std::string run_id;
  bool current = true;  ///< The stream is configured, and has had no later run.
  std::string type;
  std::string cluster;
  Footprint footprint;
  Mode mode = Mode::cdc;
  Limits limits;
  std::string definition;  ///< StreamPlan::definition, until the run ends.
  bool fresh = false;      ///< It is to begin again, and has not yet committed that.

  StreamState state;
  std::string replica;  ///< While it is running.
  std::optional<WallTime> started_at;
  std::optional<WallTime> ended_at;
  Duration elapsed{};  ///< While running.
  bool hydrated = false;

  Tally tally;
  std::map<std::string, std::uint64_t> rows_estimated;  ///< By table.
  std::uint64_t lag_bytes = 0;

  [[nodiscard]] bool answers_to(std::string_view id) const {
    return id == name || (id == run_id && !id.empty());
  }
  bool operator==(const StreamRecord&) const = default;
};

struct StreamTransition {
  std::string name;
  std::string run_id;
  StreamState state;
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
  std::map<std::uint64_t, StreamRecord> streams;  ///< By number.
  std::vector<StreamTransition> stream_transitions;
  std::vector<Rejection> rejections;
  /// Removes some of what is older, in a few milliseconds.
  std::optional<WallTime> forget_before;
};

struct Saved {
  bool more_to_forget = false;
};

/// What the last daemon left.
struct Remembered {
  std::optional<std::string> node;
  Intent intent;
  std::vector<SinkRecord> sinks;      ///< Oldest first.
  std::vector<StreamRecord> streams;  ///< The last of each name.
};

/// A job that nothing runs unasked: a dropped sink, or a stream between its runs.
struct Retired {
  Footprint footprint;
  bool configured = false;
  WallTime since;
};

/// By name. A name may have been a sink's and then a stream's, or the reverse.
std::map<std::string, Retired> retired_among(const Remembered& jobs);

/// As the relations spell it: `2026-09-11 21:25:14.616+00`.
std::string time_text(WallTime time);
/// That, RFC 3339, or less of either, down to a date. UTC unless it names an offset.
std::optional<WallTime> parse_time(const std::string& text);

/// The `details` column: a JSON object, or nothing if there is nothing to say.
std::optional<std::string> details_text(const SinkState& state);
std::optional<std::string> details_text(const StreamState& state);
void read_details(std::string_view details, SinkState& state);
void read_details(std::string_view details, StreamState& state);

}  // namespace sinkd
