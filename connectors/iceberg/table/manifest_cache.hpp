#pragma once

#include <list>
#include <map>
#include <string>

#include "connectors/iceberg/format/manifest.hpp"

namespace sinkd::iceberg {

/// The live files of the manifests that were used last, by path. A manifest never changes.
class ManifestCache {
 public:
  /// Null if it is not there. Valid until the next `add`.
  const Files* find(const std::string& path) {
    const auto found = by_path_.find(path);
    if (found == by_path_.end()) {
      return nullptr;
    }
    items_.splice(items_.begin(), items_, found->second);
    return &items_.front().files;
  }

  void add(const std::string& path, Files files) {
    Item& item = items_.emplace_front(path, std::move(files), path.size());
    for (const FileRef& file : item.files) {
      item.bytes += sizeof(File) + (2 * file->path.size()) + file->metrics.encoded().size();
    }
    by_path_[path] = items_.begin();
    for (bytes_ += item.bytes; bytes_ > most_bytes; items_.pop_back()) {
      bytes_ -= items_.back().bytes;
      by_path_.erase(items_.back().path);
    }
  }

 private:
  static constexpr std::size_t most_bytes = 16 << 20;

  struct Item {
    std::string path;
    Files files;
    std::size_t bytes;
  };

  std::list<Item> items_;
  std::map<std::string, std::list<Item>::iterator> by_path_;
  std::size_t bytes_ = 0;
};

}  // namespace sinkd::iceberg
