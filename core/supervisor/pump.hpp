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
  void probe(std::uint64_t number) { intake_.probe(number); }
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
    Delta delta;
    std::vector<Rejection> rejections;
    std::uint64_t reached = 0;
    bool urgent = false;
    bool passes_blocker = false;
  };

  void feed_destination();
  void define_between_commits(const Tables& tables);
  void write(std::unique_ptr<Buffer> buffer);
  void absorb(std::unique_ptr<Buffer> buffer, const Written& written);
  void note_signals(const Batch& batch);
  void block(Blocker blocker, Error error);
  void record_rejections_and_commit();
  void commit();
  void settle();
  void maintain();
  void rest();
  [[nodiscard]] CommitSchedule::Waiting waiting() const;
  [[nodiscard]] Instant commit_due() const;

  Dataflow& flow_;
  Intake intake_;
  CommitSchedule schedule_;
  Staged staged_;
  bool drained_ = false;
  bool recording_ = false;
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
