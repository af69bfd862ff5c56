#pragma once

#include <set>

#include "connectors/iceberg/maintenance/selection.hpp"

namespace sinkd::iceberg {

/// The steps that write the same rows, or the same entries, into fewer files.
class Compactor {
 public:
  explicit Compactor(bool copies_on_write) : copies_on_write_(copies_on_write) {}

  Tidied merge_files(const Round& round);
  Tidied fold_deletes(const Round& round);
  static Tidied merge_manifests(const Round& round);

  /// Whether it has given up files that it wrote, since it was last asked.
  bool take_left_files() { return std::exchange(left_files_, false); }

 private:
  /// Leaves out what cannot be rewritten.
  [[nodiscard]] Result<Contents> candidates(const Head& head) const;
  /// As many groups as there is time for. Nothing if someone has changed their files meanwhile.
  Result<std::optional<Change>> replace(const Round& round, std::span<const Group> groups,
                                        const Files& dangling_deletes);
  Result<> rewrite(const Head& head, const Group& group, Files& written);

  bool copies_on_write_;
  bool left_files_ = false;
  /// One such file must not keep all its neighbours from being merged.
  std::set<std::string> unreadable_;
};

}  // namespace sinkd::iceberg
