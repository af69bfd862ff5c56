#include "connectors/file/watcher.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace sinkd::file {
namespace {

constexpr std::uint32_t name_events =
    IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO | IN_DELETE_SELF | IN_MOVE_SELF;

}  // namespace

Watcher::Watcher()
    : inotify_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)),
      interrupt_(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {}

Watcher::Watch Watcher::watch_file(const Descriptor& file) {
  // The file's own path may lead to another file by now.
  return watch(fmt::format("/proc/self/fd/{}", file.number()), IN_MODIFY);
}

Watcher::Watch Watcher::watch_folder(const std::string& path) {
  return watch(path, name_events | IN_ONLYDIR);
}

Watcher::Watch Watcher::watch(const std::string& path, std::uint32_t mask) {
  const int number = ::inotify_add_watch(inotify_.number(), path.c_str(), mask);
  if (number < 0) {
    return nullptr;
  }
  const auto [entry, added] = watches_.try_emplace(number);
  if (!added) {
    return entry->second.lock();
  }
  Watch watch(&entry->first, [this, entry](const int* ended) {
    ::inotify_rm_watch(inotify_.number(), *ended);
    watches_.erase(entry);
  });
  entry->second = watch;
  return watch;
}

Watcher::Events Watcher::take_events() {
  // Busy writers refill the queue while it is read, so stop at the size of a full one.
  constexpr int max_reads = 64;
  Events events;
  std::array<char, 4096> buffer{};
  for (int round = 0; round < max_reads; ++round) {
    const ssize_t size = ::read(inotify_.number(), buffer.data(), buffer.size());
    if (size <= 0) {
      break;
    }
    inotify_event event{};
    for (std::size_t at = 0; std::cmp_less(at, size); at += sizeof event + event.len) {
      std::memcpy(&event, &buffer.at(at), sizeof event);
      events.overflowed |= (event.mask & IN_Q_OVERFLOW) != 0;
      events.names_changed |= (event.mask & name_events) != 0;
      if ((event.mask & IN_MODIFY) != 0) {
        events.written.push_back(event.wd);
      }
    }
  }
  std::ranges::sort(events.written);
  events.written.erase(std::ranges::unique(events.written).begin(), events.written.end());
  return events;
}

void Watcher::wait(Duration gather, Duration timeout, const std::stop_token& stop) {
  {
    const std::stop_callback wake(stop, [this] { ::eventfd_write(interrupt_.number(), 1); });
    std::array<pollfd, 2> sources{{{.fd = interrupt_.number(), .events = POLLIN},
                                   {.fd = inotify_.number(), .events = POLLIN}}};
    gather = std::clamp(gather, Duration::zero(), timeout);
    if (gather > Duration::zero()) {
      ::poll(sources.data(), 1, static_cast<int>(gather.count()));
    }
    ::poll(sources.data(), sources.size(), static_cast<int>((timeout - gather).count()));
  }
  eventfd_t ignored = 0;
  ::eventfd_read(interrupt_.number(), &ignored);
}

}  // namespace sinkd::file
