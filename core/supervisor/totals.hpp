#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "core/lifecycle/tally.hpp"

namespace sinkd {

/// Counts a job's records over all of its attempts: each once, however often it is tried.
class Totals {
 public:
  [[nodiscard]] Volume staged() const { return staged_; }
  [[nodiscard]] Volume committed() const { return committed_; }
  [[nodiscard]] std::uint64_t rejected() const { return rejected_; }

  /// An attempt first stages again what the last one could not commit, and that adds nothing.
  void stage(Volume volume) {
    pending_.volume += volume;
    staged_ = {
        .messages = std::max(staged_.messages, committed_.messages + pending_.volume.messages),
        .bytes = std::max(staged_.bytes, committed_.bytes + pending_.volume.bytes)};
  }
  void reject(std::uint64_t records) { pending_.rejected += records; }

  /// `seal` is what the progress will have, should the commit succeed.
  void begin_commit(std::string seal) { pending_.seal = std::move(seal); }
  void end_commit() {
    committed_ += pending_.volume;
    rejected_ += pending_.rejected;
    pending_ = {};
  }
  /// The progress that a new attempt finds tells the outcome of a commit whose reply was lost.
  void begin_attempt(const std::string& seal) {
    if (pending_.seal == seal) {
      end_commit();
    }
    pending_ = {};
  }

 private:
  struct Pending {
    Volume volume;
    std::uint64_t rejected = 0;
    std::optional<std::string> seal;
  };

  Volume staged_;
  Volume committed_;
  std::uint64_t rejected_ = 0;
  Pending pending_;
};

}  // namespace sinkd
