#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "core/model/batch.hpp"
#include "core/model/call.hpp"
#include "core/model/finding.hpp"

namespace sinkd {

/// Where a job with no progress begins.
enum class Start : std::uint8_t { beginning, present };

/// A user's word to begin again.
struct Reset {
  Start start = Start::beginning;
  std::string table;  ///< Its full name; empty for the whole job.
};

/// What one read is asked for.
struct Want {
  /// Never exceeded.
  std::size_t max_rows = std::numeric_limits<std::size_t>::max();
  /// About how much memory the batch may take. One row may exceed it.
  std::size_t max_bytes = 0;
  /// How long to wait when there is nothing to return.
  Duration wait{};
  /// On a number that it has not seen since `open`, the source looks afresh and notes its head.
  /// It echoes the number in Batch::reached once every whole record up to there has been read.
  std::uint64_t probe = 0;
};

/// Data that left the source before it was delivered.
struct Loss {
  std::string id;        ///< The same whenever this loss is found again.
  std::string position;  ///< For people: the path and the range.
  std::string reason;
  std::uint64_t bytes = 0;
};

/// How far the copy of one table has been read.
struct CopyProgress {
  std::string table;
  std::uint64_t rows = 0;
  std::uint64_t rows_estimated = 0;
  bool done = false;
};

struct Health {
  std::uint64_t lag_bytes = 0;           ///< At the source and not yet acknowledged.
  std::uint64_t retained_bytes = 0;      ///< All that starting over would read.
  std::uint64_t held_deleted_bytes = 0;  ///< Disk that only this source keeps from being freed.
  std::uint64_t held_wal_bytes = 0;      ///< Of its log, what a database keeps for this source.
  std::vector<std::string> warnings;     ///< What holds now, such as a glob that matches nothing.
  /// Those of the warnings that say that the destination may not have what the source has.
  std::vector<std::string> doubts;
  std::vector<Loss> losses;          ///< Found since the last report.
  std::vector<CopyProgress> copies;  ///< Of every table, while any is not done.
  std::string activity;              ///< What it waits for, if that is slow.
};

/// Where a job's rows come from. It outlives attempts, pauses and reloads, so that it can hold on
/// to data through an outage; `open` to `close` is one attempt. It is made, called and destroyed on
/// one thread, where it may block. It never backs off or sets a status.
class Source {
 public:
  struct Checked {
    Tables tables;
    Findings findings;
  };
  struct Opened {
    Tables tables;
    /// Committed, and acknowledged, before the first read. Never empty when the progress was, so
    /// that `start` counts only once.
    Delta delta;
    /// The delta only announces what the source is about to make. Once it is committed, `open` is
    /// called again.
    bool again = false;
  };

  virtual ~Source() = default;

  /// Tests each prerequisite, and changes nothing.
  virtual Checked check(Call& call) = 0;

  /// The same tables, each with its structure as it is now, if it has one. Open or not.
  virtual Result<Tables> describe(const Tables& tables, Call& /*call*/) { return tables; }

  /// Tests that `open` could resume from here, and changes nothing. The progress may be behind.
  virtual Findings check_progress(const Progress& /*progress*/, Call& /*call*/) { return {}; }

  /// What to put in place of the entries that a reset has removed, for the `open` that follows.
  [[nodiscard]] virtual Delta mark(const Reset& /*reset*/, const Progress& /*former*/) const {
    return {};
  }

  /// Resumes from the committed sum of its own deltas, which overrules all that it remembers: it
  /// may be ahead of the last acknowledgement, another daemon's work, or empty after a reset.
  virtual Result<Opened> open(const Progress& progress, Start start, Call& call) = 0;

  /// Fills an empty batch, and returns as soon as it has anything to tell: rows, a delta, a probe
  /// newly reached, or hydration. The end of `want.wait`, or a stop, is no error: it returns what
  /// it has, and may be read again. While nothing moves the delta is empty. A batch holds one
  /// shape of each table.
  virtual Result<> read(Batch& batch, const Want& want, Call& call) = 0;

  /// This sum of consecutive deltas is durable. Later batches may have been read since.
  virtual Result<> acknowledge(const Delta& delta, Call& call) = 0;

  /// Called each second, open or not, and before the first `open`: finds and holds new data.
  virtual Health tend(Call& call) = 0;

  /// Ends the attempt, if there is one. Forgets what is unacknowledged, but keeps what it holds.
  virtual void close() = 0;
};

}  // namespace sinkd
