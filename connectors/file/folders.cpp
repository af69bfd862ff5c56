#include "connectors/file/folders.hpp"

#include <dirent.h>

#include <algorithm>
#include <cerrno>
#include <memory>

namespace sinkd::file {
namespace {

/// Two changes this close together can leave one time stamp.
constexpr std::chrono::seconds stamp_granularity(2);

Kind kind_of(const dirent& entry) {
  switch (entry.d_type) {
    case DT_REG:
      return Kind::file;
    case DT_DIR:
      return Kind::folder;
    case DT_LNK:
    case DT_UNKNOWN:  // As with a link, only its status tells.
      return Kind::link;
    default:
      return Kind::other;
  }
}

Folder read_folder(const std::string& path, const Status& status) {
  const std::unique_ptr<DIR, decltype([](DIR* open) { ::closedir(open); })> stream(
      ::opendir(path.c_str()));
  if (!stream) {
    return {.error = errno, .status = status};
  }
  Folder folder{.status = status};
  while (true) {
    errno = 0;
    const dirent* entry = ::readdir(stream.get());  // NOLINT(concurrency-mt-unsafe): own stream
    if (entry == nullptr) {
      break;
    }
    std::string name(std::data(entry->d_name));
    if (name != "." && name != "..") {
      folder.items.push_back(
          {.name = std::move(name), .kind = kind_of(*entry), .inode = entry->d_ino});
    }
  }
  folder.error = errno;
  std::ranges::sort(folder.items, {}, &Folder::Item::name);
  return folder;
}

}  // namespace

std::span<const Folder::Item> Folder::starting_with(const std::string& prefix) const {
  const auto first = std::ranges::lower_bound(items, prefix, {}, &Item::name);
  return {first, std::find_if(first, items.end(),
                              [&](const Item& item) { return !item.name.starts_with(prefix); })};
}

const Folder::Item* Folder::find(const std::string& name) const {
  const auto found = std::ranges::lower_bound(items, name, {}, &Item::name);
  return found != items.end() && found->name == name ? &*found : nullptr;
}

const Folder& Folders::list(const std::string& path) {
  const auto [entry, added] = cache_.try_emplace(path);
  if (added) {
    update(path, entry->second);
  }
  entry->second.used = true;
  return entry->second.folder;
}

void Folders::prune() {
  for (auto entry = cache_.begin(); entry != cache_.end();) {
    entry = std::exchange(entry->second.used, false) ? std::next(entry) : cache_.erase(entry);
  }
}

bool Folders::refresh(Depth depth, Call& call) {
  bool changed = false;
  rota_.begin_scan(cache_.size(), depth);
  for (auto& [path, cached] : cache_) {
    if (rota_.next_is_due() || !cached.watch) {
      changed |= update(path, cached);
      call.moved("looking for files");
    }
  }
  return changed;
}

bool Folders::update(const std::string& path, Cached& cached) {
  const auto now = std::chrono::system_clock::now();
  const auto status = status_of(path);
  if (status && cached.trusted && *status == cached.folder.status) {
    return false;
  }
  cached.watch = watcher_->watch_folder(path);
  Folder folder = status ? read_folder(path, *status) : Folder{.error = status.error()};
  const bool changed = folder.error != cached.folder.error ||
                       folder.status != cached.folder.status || folder.items != cached.folder.items;
  cached.trusted = folder.error == 0 && now - folder.status.changed > stamp_granularity;
  cached.folder = std::move(folder);
  return changed;
}

}  // namespace sinkd::file
