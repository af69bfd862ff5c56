#pragma once

#include <variant>

#include "core/model/log.hpp"
#include "core/store/records.hpp"
#include "core/supervisor/waiters.hpp"

namespace sinkd {

/// Takes changes to the state database off the loop. While the disk is full or broken they wait,
/// within a bound, and delivery goes on.
class Journal {
 public:
  /// Of transitions, and likewise of rejections. Past it the oldest are given up.
  static constexpr std::size_t max_waiting = 10'000;

  using Save = std::function<Result<Saved>(const Changes&)>;
  using Audience = std::function<void(const std::variant<Transition, StreamTransition>&)>;

  /// `save` runs on a lane.
  Journal(Loop& loop, Save save, Log log);

  /// It hears of each transition when a `flush` would have ended.
  void announce_to(Audience audience) { audience_ = std::move(audience); }

  void remember_node(std::string node);
  void remember(Intent intent);
  /// Counters change often, so this alone is written only a moment later.
  void remember(const SinkRecord& sink);
  void remember(const StreamRecord& stream);
  void append(Transition transition);
  void append(StreamTransition transition);
  void append(Rejection rejection);
  /// Works in short steps between the writes, and `flush` does not wait for it.
  void forget_before(WallTime time);

  /// Calls `done` once all that was given so far is written, has failed to be, or has taken too
  /// long.
  void flush(Task done, Duration patience = std::chrono::seconds(1));

  /// Why changes are not reaching the disk.
  [[nodiscard]] std::optional<Error> trouble() const;

 private:
  void changed(Duration within);
  void write();
  void on_written(Changes changes, const Result<Saved>& result);
  void forget_some();
  template <typename T>
  void keep_bounded(std::vector<T>& waiting);

  Loop& loop_;
  Save save_;
  Log log_;
  Audience audience_ = [](const auto&) {};
  std::unique_ptr<Lane> lane_;
  Changes waiting_;
  std::uint64_t given_ = 0;
  std::uint64_t tried_ = 0;
  std::uint64_t discarded_ = 0;
  std::optional<Instant> writing_since_;
  std::optional<Instant> write_due_;
  std::optional<Error> failure_;
  std::optional<WallTime> forgetting_before_;
  Timer timer_;
  Timer forgetting_timer_;
  Waiters waiters_;
  Lifetime lifetime_;
};

}  // namespace sinkd
