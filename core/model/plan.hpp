#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/model/destination.hpp"
#include "core/model/log.hpp"
#include "core/model/memory_budget.hpp"
#include "core/model/source.hpp"
#include "core/model/upkeep.hpp"

namespace sinkd {

class Audit;
class Rereading;

/// What a connector is told about the job that it serves.
struct JobContext {
  std::string name;
  std::string node;
  /// Names the job's progress and its writer: `id_prefix`, the name and, if the progress belongs to
  /// one node, a dot and that node. It holds no slash.
  std::string progress_key;
  std::string destination_place;  ///< See DestinationPlan::place.
  /// Of a stream: letters, digits and `-`. Empty for a sink, and before a stream's first run.
  std::string run_id;
  WallTime run_started_at;
  /// For files that have no name, and end with the process; and under `cache`, for those that can
  /// be made again.
  std::filesystem::path scratch_dir;
  Duration commit_interval{};
  /// See JobPlan::shared. Whatever of the job's another daemon still holds may be taken from it.
  bool shared = false;
  MemoryBudget memory{0};
  Upkeep upkeep;
  Log log = [](LogLevel, std::string_view) {};
};

/// Settings that cannot be edited once a job has progress, by their names in the configuration:
/// `topic` is `orders`. They are stored with the progress, so they hold no secret.
using FixedSettings = std::map<std::string, std::string>;

/// A checked `from`.
struct SourcePlan {
  std::string system;
  std::string connection;  ///< Its name, if it has one.
  FixedSettings fixed;
  bool per_node = false;     ///< Each node has its own data, and so its own progress.
  bool has_tables = false;   ///< Its rows are a database's: a table's, or a query's.
  bool has_changes = false;  ///< It also tells of updates and deletes, unlike a load.
  bool is_query = false;
  bool provisional = false;  ///< It needs one commit for all its rows: see Batch::provisional.
  bool takes_over = false;   ///< It goes on where another program stopped.
  Start default_start = Start::beginning;
  Duration default_commit_interval{};
  /// Cannot fail or block. `predecessor`, if any, is the closed source from before an edit to the
  /// job; the new one takes over what that holds.
  std::function<std::unique_ptr<Source>(const JobContext&, std::unique_ptr<Source> predecessor)>
      make;
  /// For `sinkd verify`, given the source's progress. Cannot fail or block.
  std::function<std::unique_ptr<Rereading>(const JobContext&, const Progress&)> reread;
};

/// A checked `into`, with its format.
struct DestinationPlan {
  std::string system;
  std::string connection;
  /// With no connection, where its progress is. Remembered, so that a dropped job can be released.
  std::string place;
  std::string id_prefix;
  FixedSettings fixed;
  /// It wants each table's structure in `check`, `define` and `complete`.
  bool builds_tables = false;
  /// Its commits leave work for `maintain`, which is therefore called after each.
  bool tidies_after_commits = false;
  std::optional<Duration> default_commit_interval;  ///< Overrules the source's.
  /// Commits come at least this often, where the system limits how long a write may stay staged.
  Duration longest_commit_interval = Duration::max();
  Findings notes;  ///< What `check` says even with nothing to reach.
  /// Cannot fail or block.
  std::function<std::unique_ptr<Destination>(const JobContext&)> make;
  /// For `sinkd verify`. Likewise.
  std::function<std::unique_ptr<Audit>(const JobContext&)> audit;
};

/// What a source system still keeps for a job that nothing runs.
struct Residue {
  std::string cost;  ///< In words; empty if all is gone.
  std::uint64_t held_wal_bytes = 0;
};

/// What a checked entry of `connections` can do for a job that has no plan, such as a dropped one.
struct ConnectionPlan {
  /// Like Destination::peek. For a name that no job has, it shows that the system can be used.
  std::function<Result<Progress>(const JobContext&, Call&)> peek;
  /// Removes the job's progress. Idempotent.
  std::function<Result<>(const JobContext&, Call&)> release;

  // Only where being a job's source leaves something behind:

  /// Removes that, given the source's progress, if any is left. Idempotent.
  std::function<Result<>(const JobContext&, const Progress&, Call&)> release_source;
  /// Says what that costs the system now.
  std::function<Result<Residue>(const JobContext&, Call&)> leavings;
};

using ConnectionPlans = std::map<std::string, ConnectionPlan>;

struct RetryPolicy {
  Duration initial = std::chrono::seconds(1);
  Duration max = std::chrono::seconds(30);
};

enum class OnBadRecord : std::uint8_t { stall, skip };

enum class Mode : std::uint8_t {
  cdc,   ///< Copies what exists, then follows. So does every sink.
  load,  ///< Copies what exists, and ends.
};

/// Of one run. Zero is none.
struct Limits {
  Duration elapsed_time{};
  std::uint64_t events = 0;

  bool operator==(const Limits&) const = default;
};

/// What only a stream has.
struct StreamPlan {
  Mode mode = Mode::cdc;
  Limits limits;
  Duration retry_for = std::chrono::seconds(30);
  bool autostart = false;
  /// Its entry as it was typed, from which the configuration can make the same plan again.
  std::string definition;
};

/// One checked entry of `sinks` or `streams`.
struct JobPlan {
  std::string name;
  std::string cluster = "default";
  SourcePlan source;
  DestinationPlan destination;
  Start start = Start::beginning;
  Duration commit_interval{};  ///< With its default, and within the destination's limit.
  Duration stall_after = std::chrono::seconds(30);
  RetryPolicy retry;
  OnBadRecord on_bad_record = OnBadRecord::stall;
  std::optional<StreamPlan> stream;
  /// Of all its expanded values and its connections'. Layout, order and comments do not count.
  /// A reload leaves the job alone if this is the same.
  std::size_t digest = 0;
  /// Likewise, but of its connections only `id_prefix`: each daemon may reach them in its own way.
  std::string fingerprint;
  std::string selection;  ///< The fingerprint of its `from` alone.
  bool shared = false;    ///< Its cluster spans several daemons.
};

}  // namespace sinkd
