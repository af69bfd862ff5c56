#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/model/error.hpp"

// The system calls that the files destination makes, with errors that name the path.
namespace sinkd::directory {

using Path = std::filesystem::path;

class File {
 public:
  /// Fails if it exists.
  static Result<File> create(const Path& path);
  /// These fail unless it exists.
  static Result<File> to_append(const Path& path);
  static Result<File> to_read(const Path& path);

  File(File&& other) noexcept
      : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}
  ~File();

  Result<> append(std::string_view bytes) const;
  /// Does not wait, and shortens a later `sync`.
  void start_sync() const;
  Result<> sync() const;
  /// Exactly that much.
  [[nodiscard]] Result<std::string> read(std::uint64_t offset, std::size_t size) const;
  [[nodiscard]] Result<std::string> read_all() const;

 private:
  File(Path path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}
  static Result<File> open(const Path& path, int flags, std::string_view verb);

  Path path_;
  int descriptor_;
};

/// True only if the system says so, and not when it cannot tell.
bool is_missing(const Path& path);

/// Makes the file, and its bytes durable.
Result<> write_file(const Path& path, std::string_view bytes);

/// Sorted. A folder that does not exist has none.
Result<std::vector<std::string>> names_in(const Path& folder);

/// With its parents.
Result<> make_folder(const Path& folder);
/// Makes its entries durable, if it exists.
Result<> sync_folder(const Path& folder);
/// Fails unless we could make files in it, after making it if need be.
Result<> require_writable(const Path& folder);
/// Fails unless a rename could move a file from one to the other.
Result<> require_same_file_system(const Path& from, const Path& to);

Result<> move(const Path& from, const Path& to);
// These three are idempotent.
Result<> remove_file(const Path& path);
Result<> remove_files_if(const Path& folder,
                         const std::function<bool(const std::string& name)>& unwanted);
Result<> remove_folder(const Path& folder);

}  // namespace sinkd::directory
