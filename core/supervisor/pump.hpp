#pragma once

#include "core/supervisor/intake.hpp"

namespace sinkd {

/// The second stage of an attempt: writes what the intake reads, and decides when to commit.
class Pump {
 public:
  explicit Pump(Dataflow& flow);

  /// Makes every call that can be made now.
  void advance();
  /// Forces a commit once the source has read all that it holds now.
  void probe(Probe probe) { intake_.probe(probe); }
  /// Reads no more, commits what has been read, then calls `done`.
  void finish(Task done);
  /// Written and not yet known to be committed.
  [[nodiscard]] std::uint64_t uncommitted_bytes() const { return staged_.volume.bytes; }

 private:
  /// All that the next commit will cover.
  struct Staged {
    std::optional<Instant> since;  ///< Nothing while there is nothing to commit.
    Volume volume;
    std::size_t rows = 0;
    Tally tally;
    Delta delta;
    std::vector<Rejection> rejections;
    std::uint64_t reached = 0;
    std::optional<WallTime> drained_at;  ///< When the source last had nothing beyond this.
    bool urgent = false;
    bool full = false;         ///< See Written::full.
    bool provisional = false;  ///< See Batch::provisional.
    bool passes_blocker = false;
  };

  void feed_destination();
  [[nodiscard]] Tables to_define(const Batch& batch) const;
  void define_between_commits(const Tables& tables);
  void write(std::unique_ptr<Buffer> buffer);
  void absorb(std::unique_ptr<Buffer> buffer, const Written& written);
  void note_signals(const Batch& batch);
  void block(Blocker blocker, Error error);
  void record_rejections_and_commit();
  void commit();
  void commit_changes(Task then);
  void complete_tables(Stage stage, Task then);
  void complete_and_settle();
  void arrive(Arrival arrival);
  void settle();
  void tell_caught_up(const Staged& staged);
  void maintain();
  void rest();
  [[nodiscard]] bool completion_due() const;
  [[nodiscard]] CommitSchedule::Waiting waiting() const;
  [[nodiscard]] Instant commit_due() const;

  Dataflow& flow_;
  Intake intake_;
  CommitSchedule schedule_;
  Staged staged_;
  bool drained_ = false;
  bool engaged_ = false;  ///< In a chain of calls, which nothing else may come between.
  bool completing_ = false;
  bool arrived_ = false;
  std::size_t completed_tables_ = 0;
  bool flowing_ = false;
  bool blocked_ = false;
  std::uint64_t reached_ = 0;
  std::optional<Error> obstacle_;
  Task on_finished_;
  Instant maintenance_due_;
  Timer timer_;
  Lifetime lifetime_;
};

}  // namespace sinkd
