#pragma once

#include <deque>

#include "core/supervisor/dataflow.hpp"

namespace sinkd {

/// A batch, and its share of the daemon's memory if it is a large one.
struct Buffer {
  Batch batch;
  WallTime asked_at;  ///< When its read began.
  std::unique_ptr<MemoryBudget::Lease> lease;
  std::size_t leased_bytes = 0;
};

/// The source's side of a running attempt: keeps batches read ahead, and passes acknowledgements.
/// It stops by itself once it has read all that an obstacle lets it, or that a run is to deliver.
class Intake {
 public:
  /// `on_change` follows each call that returns.
  Intake(Dataflow& flow, std::function<void()> on_change);

  /// Makes the next call to the source, if there is one to make.
  void advance();

  /// The oldest batch that has been read, or null.
  [[nodiscard]] const Batch* next() const {
    return ready_.empty() ? nullptr : &ready_.front()->batch;
  }
  /// That batch. It must be given back.
  std::unique_ptr<Buffer> take();
  void give_back(std::unique_ptr<Buffer> buffer);

  /// The delta is durable, and with it all up to this probe.
  void acknowledge(const Delta& delta, std::uint64_t reached);
  void probe(Probe probe);
  /// Reads no more. A read under way still delivers its batch.
  void stop_reading();

  /// It has read all the rows ahead of a blocker, and waits for them to be committed.
  [[nodiscard]] bool held_up() const {
    return quota_ == 0 && ready_.empty() && !flow_.source.busy();
  }
  void read_on() { quota_.reset(); }
  /// It has stopped, and has nothing left to hand over or to acknowledge.
  [[nodiscard]] bool finished() const;
  /// Set once it has read a run's last event.
  [[nodiscard]] std::optional<Arrival> arrival() const { return arrival_; }
  /// Ends a read that is waiting for data, so that the lane is free.
  void wake();

 private:
  void read();
  void on_read(std::unique_ptr<Buffer> buffer);
  void look_for_arrival(bool hydrated, std::uint64_t reached);
  void send_acknowledgement();

  Dataflow& flow_;
  std::function<void()> on_change_;
  Instant unobstructed_at_;
  std::deque<std::unique_ptr<Buffer>> ready_;
  std::vector<std::unique_ptr<Buffer>> spare_;
  int in_use_ = 0;
  bool reading_ = false;
  bool stopped_ = false;
  bool drained_ = true;
  std::optional<std::size_t> quota_;
  std::uint64_t events_left_ = Want{}.max_rows;
  Probe probe_;
  std::optional<Arrival> arrival_;

  struct Acknowledgement {
    Delta delta;
    std::uint64_t reached = 0;
  };
  std::optional<Acknowledgement> owed_;
};

}  // namespace sinkd
