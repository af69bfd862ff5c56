#include "connectors/file/agenda.hpp"

#include <algorithm>

namespace sinkd::file {

void Agenda::add(const std::string& path) {
  if (queued_.insert(path).second) {
    queue_.push_back(path);
  }
}

void Agenda::add_at(const std::string& path, Instant when) {
  alarms_[path] = when;
}

Instant Agenda::ring_alarms(Instant now) {
  Instant next = Instant::max();
  for (auto alarm = alarms_.begin(); alarm != alarms_.end();) {
    if (alarm->second <= now) {
      add(alarm->first);
      alarm = alarms_.erase(alarm);
    } else {
      next = std::min(next, alarm->second);
      ++alarm;
    }
  }
  return next;
}

std::string Agenda::take() {
  std::string path = std::move(queue_.front());
  queue_.pop_front();
  queued_.erase(path);
  return path;
}

}  // namespace sinkd::file
