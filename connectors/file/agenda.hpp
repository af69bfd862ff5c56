#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>

#include "core/model/time.hpp"

namespace sinkd::file {

/// The logs that may have something to read, in the order of their turns.
class Agenda {
 public:
  void add(const std::string& path);
  /// For a log whose last record is waiting for a time-out. Replaces its earlier alarm.
  void add_at(const std::string& path, Instant when);
  /// Adds the logs whose time has come, and returns the next such time.
  Instant ring_alarms(Instant now);

  [[nodiscard]] bool empty() const { return queue_.empty(); }
  std::string take();

 private:
  std::deque<std::string> queue_;
  std::set<std::string> queued_;
  std::map<std::string, Instant> alarms_;
};

}  // namespace sinkd::file
