#pragma once

#include <functional>
#include <string>
#include <unordered_set>

#include "connectors/iceberg/table/head.hpp"

namespace sinkd::iceberg {

/// Walks the files that snapshots refer to, and each manifest only once.
class Reach {
 public:
  using Visit = std::function<void(const std::string& location)>;

  Result<> walk(const Head& head, const Snapshot& snapshot, const Visit& visit) {
    const auto manifests = head.manifests_of(snapshot);
    if (!manifests) {
      return fail(manifests.error());
    }
    visit(snapshot.manifest_list);
    for (const Manifest& manifest : *manifests) {
      if (walked_.contains(manifest.path)) {
        continue;
      }
      const Result<Files> files = head.files_in(manifest);
      if (!files) {
        return fail(files.error());
      }
      walked_.insert(manifest.path);
      visit(manifest.path);
      std::ranges::for_each(*files, visit, &File::path);
    }
    head.call().moved("reading manifests");
    return {};
  }

 private:
  std::unordered_set<std::string> walked_;
};

/// A file's own name. One file can have several locations, such as `file:/a` and `file:///a`.
inline std::string name_in(const std::string& location) {
  return location.substr(location.rfind('/') + 1);
}

}  // namespace sinkd::iceberg
