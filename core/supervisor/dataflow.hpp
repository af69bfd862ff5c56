#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/lifecycle/commit_schedule.hpp"
#include "core/lifecycle/tenure.hpp"
#include "core/store/records.hpp"
#include "core/supervisor/caller.hpp"

namespace sinkd {

/// A record that the destination can never take, and that the job may not skip.
struct Blocker {
  std::string record_id;
  std::string origin_id;
  std::uint64_t position = 0;
  std::size_t rows_before = 0;  ///< Uncommitted rows ahead of it, which the next attempt delivers.
};

/// What a job's attempts pass on to each other.
struct Hindsight {
  Tenure tenure;
  CommitSize commit_size;
  std::optional<Blocker> blocker;
  std::set<std::string> may_skip;  ///< Ids of the records that a user has let go.
};

/// What an attempt must know of the stream's run that it belongs to.
struct RunTerms {
  std::string id;
  bool fresh = false;  ///< It begins again, unless the progress shows that it has begun.
  Mode mode = Mode::cdc;
  std::uint64_t max_events = 0;  ///< 0 is no limit.
};

/// Why a dataflow has come to its end by itself.
enum class Arrival : std::uint8_t { finished, event_limit };

/// What the source is asked to catch up with: see Want::probe.
struct Probe {
  std::uint64_t number = 0;
  std::uint64_t cutover = 0;  ///< If not 0, the dataflow finishes on reaching this one.
};

/// What an attempt tells the lifecycle that watches it.
class DataflowObserver {
 public:
  virtual ~DataflowObserver() = default;

  /// Earlier writers are shut out, and this is the progress that they left.
  virtual void fenced(const Ledger& ledger) = 0;
  /// The progress names this daemon, though the source may not be open yet.
  virtual void claimed(const Ledger& ledger) = 0;
  /// The reset makes no sense, so the attempt goes on without it.
  virtual void reset_refused(Error error) = 0;
  /// The reset is committed.
  virtual void was_reset(const Ledger& ledger) = 0;
  /// The progress is this daemon's, and the source is open there.
  virtual void opened(const Ledger& ledger) = 0;
  /// Once: records were committed, or none wait, and nothing is known to be in the way.
  virtual void flowing() = 0;
  virtual void staged(Volume volume) = 0;
  /// Before the commit that passes them by; it waits for `recorded`.
  virtual void rejecting(std::vector<Rejection> rejections, Task recorded) = 0;
  /// What is staged is about to be committed, with this progress.
  virtual void committing(const Ledger& ledger) = 0;
  /// `counted` is what that adds to a run's tally.
  virtual void committed(Volume volume, const Tally& counted) = 0;
  /// All that existed when the job began is committed, and has its indexes.
  virtual void hydrated() = 0;
  /// All that the source held at this probe is committed.
  virtual void reached(std::uint64_t probe) = 0;
  /// All that the source held then is committed.
  virtual void caught_up(WallTime as_of) = 0;
  virtual void failed(Error error) = 0;
  /// All that a run was to deliver is committed.
  virtual void arrived(Arrival /*arrival*/) {}
  /// It met a new blocker. Another attempt can deliver the rows ahead of that before it fails.
  virtual void must_rewind() = 0;
  /// Another attempt may begin. This one may be destroyed from within the call.
  virtual void ended() = 0;
};

/// What the stages of one attempt share.
struct Dataflow {
  Loop& loop;
  const JobPlan& plan;
  const JobContext& context;
  Hindsight& hindsight;
  std::optional<RunTerms> run;
  DataflowObserver& observer;
  Caller<Source> source;
  Caller<Destination> destination;
  /// Ends the attempt with an error.
  std::function<void(Error)> fail;
  /// Includes the commit under way: if that fails, so does the attempt.
  Ledger ledger;
  /// By full name, the shape in which the destination knows each table.
  std::map<std::string, TableRef> defined;
  /// Those of a provisional source. Defining a table may empty it, so that waits for the rows, and
  /// is committed only with them.
  Tables postponed;
};

}  // namespace sinkd
