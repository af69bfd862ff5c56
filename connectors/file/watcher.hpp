#pragma once

#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "connectors/file/posix.hpp"
#include "core/model/time.hpp"

namespace sinkd::file {

/// Wakes a source when a file or a folder changes. It only saves time: the kernel may refuse a
/// watch, and sends nothing for a network file system, so scans find every change by themselves.
class Watcher {
 public:
  /// The number in Events::written. The watch ends with the last copy; null if it was refused.
  using Watch = std::shared_ptr<const int>;

  struct Events {
    std::vector<int> written;
    bool names_changed = false;
    bool overflowed = false;
  };

  Watcher();

  Watch watch_file(const Descriptor& file);
  Watch watch_folder(const std::string& path);

  /// What has happened since the last call.
  Events take_events();

  /// Returns at an event, a stop or the time-out, but lets events gather for `gather` first.
  void wait(Duration gather, Duration timeout, const std::stop_token& stop);

 private:
  Watch watch(const std::string& path, std::uint32_t mask);

  Descriptor inotify_;
  Descriptor interrupt_;
  /// Two paths to one inode get one number from the kernel.
  std::map<int, std::weak_ptr<const int>> watches_;
};

}  // namespace sinkd::file
