#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "connectors/file/posix.hpp"
#include "connectors/file/rota.hpp"
#include "connectors/file/watcher.hpp"
#include "core/model/call.hpp"

namespace sinkd::file {

struct Folder {
  struct Item {
    std::string name;
    Kind kind = Kind::other;
    std::uint64_t inode = 0;

    bool operator==(const Item&) const = default;
  };

  int error = 0;  ///< Why it could not be listed.
  Status status;
  std::vector<Item> items;  ///< Sorted by name.

  [[nodiscard]] std::span<const Item> starting_with(const std::string& prefix) const;
  [[nodiscard]] const Item* find(const std::string& name) const;
};

/// Remembers what folders hold, and lists one again only if it may have changed.
class Folders {
 public:
  explicit Folders(Watcher& watcher) : watcher_(&watcher) {}

  /// As of the last `refresh`, if it was asked for before. The path ends in a slash.
  const Folder& list(const std::string& path);
  /// Forgets each folder that was not asked for since the last call.
  void prune();
  /// Whether any folder changed.
  bool refresh(Depth depth, Call& call);

 private:
  struct Cached {
    Folder folder;
    Watcher::Watch watch;
    bool trusted = false;  ///< Any further change would show in its time stamps.
    bool used = false;
  };

  bool update(const std::string& path, Cached& cached);

  Watcher* watcher_;
  std::map<std::string, Cached> cache_;
  Rota rota_;
};

}  // namespace sinkd::file
