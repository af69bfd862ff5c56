#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connectors/directory/disk.hpp"
#include "core/model/call.hpp"

namespace sinkd::directory {

/// `ROOT/.sinkd/PROGRESS_KEY/writer-TOKEN`: the hidden folder with a job's progress and its staged
/// files. A writer reaches all of them through this path, and the next one renames the folder.
/// That is the fence. It takes no lock, so a writer that is frozen holds nobody up.
class Workroom {
 public:
  /// The folder that holds a job's workroom.
  static Path home(const Path& root, std::string_view progress_key);
  /// Wherever it is just now. Nothing if the job has none.
  static Result<std::optional<Path>> find(const Path& home);
  /// Takes it from the last writer, or makes it.
  static Result<Workroom> take(const Path& home, Call& call);

  [[nodiscard]] const Path& path() const { return path_; }
  /// A name that no other writer uses, so that none can finish a step on another's file.
  [[nodiscard]] std::string new_name(std::string_view prefix);
  /// Fails once another writer has taken it, or someone has removed it.
  [[nodiscard]] Result<> require_ours() const;
  /// With the job's home and all that is in it.
  [[nodiscard]] Result<> destroy() const;

 private:
  explicit Workroom(const Path& home);
  [[nodiscard]] Result<> create() const;
  /// Where a home is put together and taken apart, since it is never seen without its workroom.
  [[nodiscard]] Path aside() const;

  std::string token_;
  Path path_;
  std::uint64_t names_given_ = 0;
};

}  // namespace sinkd::directory
