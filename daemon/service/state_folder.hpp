#pragma once

#include <dirent.h>

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>

#include "core/store/database.hpp"
#include "core/store/records.hpp"

namespace sinkd {

std::filesystem::path socket_path(const std::filesystem::path& state_dir);

/// The folder that this process alone may write, and its database. Thread-safe; it blocks.
class StateFolder {
 public:
  explicit StateFolder(std::filesystem::path path) : path_(std::move(path)) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Creates what is missing, and reads what is there. Fails if another daemon has the folder.
  Result<Remembered> claim();
  /// Whether that was why the last claim failed.
  [[nodiscard]] bool contested() const { return contested_; }
  Result<Saved> save(const Changes& changes);
  /// Leaves all of the database in its one file, if it can.
  void tidy();
  /// Whether it is claimed, and nobody has deleted it, its database or its socket since.
  [[nodiscard]] bool intact() const;
  /// Does not wait for a write that hangs.
  void remove_socket() const;

 private:
  using Lock = std::unique_ptr<DIR, int (*)(DIR*)>;

  [[nodiscard]] Result<Lock> lock();

  std::filesystem::path path_;
  mutable std::mutex mutex_;
  Lock lock_{nullptr, closedir};
  std::optional<Database> database_;
  bool contested_ = false;
};

}  // namespace sinkd
