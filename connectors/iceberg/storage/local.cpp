#include "connectors/iceberg/storage/local.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <set>
#include <system_error>

#include "connectors/iceberg/errors.hpp"
#include "connectors/iceberg/storage/location.hpp"
#include "core/model/sandbox.hpp"
#include "core/model/text.hpp"

namespace sinkd::iceberg::local {
namespace {

using Path = std::filesystem::path;

/// `action` reads like "write in".
Error cannot(std::string_view action, const Path& folder, int number) {
  const std::string cause = fmt::format("cannot {} '{}': {}", action, printable(folder.native()),
                                        std::generic_category().message(number));
  switch (number) {
    case ENOSPC:
    case EDQUOT:
      return passing_error(cause, {"The disk is full: make room on it. Nothing is lost"});
    case EFBIG:
      return passing_error(cause, {"Raise the limit on the size of a file, as with LimitFSIZE"});
    case EMFILE:
      return passing_error(cause, {"Raise the limit on open files, as with LimitNOFILE"});
    case EACCES:
    case EPERM:
    case EROFS:
      return lasting_error(cause, {"Let sinkd's user read and write there"});
    case ENOTDIR:
    case ELOOP:
    case ENAMETOOLONG:
      return lasting_error(cause, {"Each part of this path must be a folder: correct `warehouse`, "
                                   "or move away what is in its place"});
    case ENOENT:
      return passing_error(cause, {"A table names its files by absolute path: if the warehouse "
                                   "was moved, or is not mounted, put it back",
                                   "If its files are gone for good, drop the table from the "
                                   "catalog, and run `sinkd reset`"});
    default:
      return passing_error(cause);
  }
}

Result<Path> path_of(const std::string& location) {
  if (auto path = locations::local_path(location)) {
    return std::move(*path);
  }
  return fail(lasting_error(fmt::format("'{}' is neither in S3 nor an absolute path on this host",
                                        printable(locations::folder_of(location))),
                            {"Give the catalog a warehouse at s3:// or file:///"}));
}

Result<> proceed(Call& call, std::string_view activity) {
  if (call.stopped()) {
    return fail(passing_error(fmt::format("stopped while {}", activity)));
  }
  call.moved(activity);
  return {};
}

class Descriptor {
 public:
  Descriptor(const Path& path, int flags)
      : number_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() { close(); }

  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }
  bool close() { return is_open() && ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

/// 0, or the error's number.
int flush(const Path& path) {
  const Descriptor file(path, O_RDONLY);
  return file.is_open() && ::fsync(file.number()) == 0 ? 0 : errno;
}

/// A folder that we may not read, or that cannot be synced, is above the warehouse and not ours.
Result<> sync_folder(const Path& folder) {
  const int error = flush(folder);
  if (error != 0 && error != EACCES && error != EINVAL && error != EROFS) {
    return fail(cannot("write in", folder, error));
  }
  return {};
}

/// A write to a unit's private /tmp would succeed, and be deleted when the unit stops.
Result<> require_sandbox_allows(const Path& folder) {
  if (const auto barrier = Sandbox::of_this_process().forbids_writing(folder)) {
    return fail(lasting_error(
        fmt::format("cannot write in '{}': {}", printable(folder.native()), barrier->cause),
        {barrier->hint()}));
  }
  return {};
}

/// All of the file from `offset` on, if there is no `size`.
Result<std::string> read_file(const std::string& location, std::uint64_t offset,
                              std::optional<std::size_t> size, Call& call) {
  const auto path = path_of(location);
  if (const Result<> ready = path ? proceed(call, "reading a file") : fail(path.error()); !ready) {
    return fail(ready.error());
  }
  const auto failure = [&](int number) {
    return fail(cannot("read a file in", path->parent_path(), number));
  };
  const Descriptor file(*path, O_RDONLY);
  struct stat status{};
  if (!file.is_open() || ::fstat(file.number(), &status) != 0) {
    return failure(errno);
  }
  const auto length = static_cast<std::uint64_t>(status.st_size);
  if (offset > length || size.value_or(0) > length - offset) {
    return failure(ENODATA);
  }
  std::string bytes(size.value_or(length - offset), '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t got = ::pread(file.number(), &bytes[done], bytes.size() - done,
                                static_cast<off_t>(offset + done));
    if (got == 0 || (got < 0 && errno != EINTR)) {
      return failure(got == 0 ? ENODATA : errno);
    }
    done += std::max<ssize_t>(got, 0);
  }
  return bytes;
}

class LocalUpload : public Upload {
 public:
  LocalUpload(Path path, Descriptor file, std::set<Path>& unsynced)
      : path_(std::move(path)), file_(std::move(file)), unsynced_(unsynced) {}
  ~LocalUpload() override {
    if (!finished_) {
      ::unlink(path_.c_str());
    }
  }

  Result<> append(std::string_view bytes, Call& call) override {
    while (!bytes.empty()) {
      const ssize_t written = ::write(file_.number(), bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) {
        return fail(cannot("write in", path_.parent_path(), errno));
      }
      bytes.remove_prefix(std::max<ssize_t>(written, 0));
    }
    return proceed(call, "writing a file");
  }

  Result<> finish(Call& /*call*/) override {
    // Does not wait, and shortens the sync.
    ::sync_file_range(file_.number(), 0, 0, SYNC_FILE_RANGE_WRITE);
    if (!file_.close()) {
      return fail(cannot("write in", path_.parent_path(), errno));
    }
    finished_ = true;
    unsynced_.insert(path_);
    return {};
  }

 private:
  Path path_;
  Descriptor file_;
  std::set<Path>& unsynced_;
  bool finished_ = false;
};

class LocalStorage : public Storage {
 public:
  Result<std::unique_ptr<Upload>> create(const std::string& location, Call& call) override {
    const auto path = path_of(location);
    Result<> ready = path ? proceed(call, "writing a file") : fail(path.error());
    if (ready) {
      ready = prepare(path->parent_path());
    }
    if (!ready) {
      return fail(ready.error());
    }
    Descriptor file(*path, O_WRONLY | O_CREAT | O_EXCL);
    if (!file.is_open()) {
      return fail(cannot("write in", path->parent_path(), errno));
    }
    return std::make_unique<LocalUpload>(*path, std::move(file), unsynced_files_);
  }

  Result<> sync(Call& call) override {
    while (!unsynced_files_.empty()) {
      const Path file = unsynced_files_.extract(unsynced_files_.begin()).value();
      if (const int error = flush(file)) {
        return fail(cannot("write in", file.parent_path(), error));
      }
      unsynced_folders_.insert(file.parent_path());
      if (Result<> going = proceed(call, "syncing files"); !going) {
        return going;
      }
    }
    while (!unsynced_folders_.empty()) {
      const Path folder = unsynced_folders_.extract(unsynced_folders_.begin()).value();
      if (Result<> synced = sync_folder(folder); !synced) {
        return synced;
      }
      call.moved("syncing folders");
    }
    return {};
  }

  Result<std::string> read(const std::string& location, Call& call) override {
    return read_file(location, 0, std::nullopt, call);
  }

  Result<std::string> read_part(const std::string& location, std::uint64_t offset, std::size_t size,
                                Call& call) override {
    return read_file(location, offset, size, call);
  }

  Result<std::vector<std::string>> list(const std::string& folder, std::string_view prefix,
                                        Call& call) override {
    const auto path = path_of(folder);
    if (!path) {
      return fail(path.error());
    }
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(*path, error), end; entry != end;
         entry.increment(error)) {
      std::error_code vanished;
      if (std::string name = entry->path().filename();
          name.starts_with(prefix) && entry->is_regular_file(vanished)) {
        names.push_back(std::move(name));
      }
    }
    if (error && error.value() != ENOENT) {
      return fail(cannot("list", *path, error.value()));
    }
    call.moved("listing files");
    return names;
  }

  Result<> remove(std::span<const std::string> files, Call& call) override {
    for (const std::string& location : files) {
      const auto path = path_of(location);
      if (Result<> ready = path ? proceed(call, "removing files") : fail(path.error()); !ready) {
        return ready;
      }
      if (::unlink(path->c_str()) != 0 && errno != ENOENT) {
        return fail(cannot("remove a file in", path->parent_path(), errno));
      }
      unsynced_files_.erase(*path);
    }
    return {};
  }

 private:
  static constexpr std::size_t most_known_folders = 4096;

  /// A folder that exists may be one that a killed process made and never synced, so each is
  /// treated as new the first time.
  Result<> prepare(const Path& folder) {
    if (known_folders_.contains(folder) && ::access(folder.c_str(), F_OK) == 0) {
      return {};
    }
    if (Result<> allowed = require_sandbox_allows(folder); !allowed) {
      return allowed;
    }
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) {
      return fail(cannot("create", folder, error.value()));
    }
    for (Path below = folder; below.has_relative_path(); below = below.parent_path()) {
      unsynced_folders_.insert(below.parent_path());
    }
    if (known_folders_.size() == most_known_folders) {
      known_folders_.clear();
    }
    known_folders_.insert(folder);
    return {};
  }

  std::set<Path> unsynced_files_;
  std::set<Path> unsynced_folders_;
  std::set<Path> known_folders_;
};

}  // namespace

std::shared_ptr<Storage> make_storage() {
  return std::make_shared<LocalStorage>();
}

Result<> require_writable(const Path& folder) {
  if (Result<> allowed = require_sandbox_allows(folder); !allowed) {
    return allowed;
  }
  Path nearest = folder;
  while (::access(nearest.c_str(), F_OK) != 0 && errno == ENOENT) {
    nearest = nearest.parent_path();
  }
  if (::access((nearest / ".").c_str(), W_OK | X_OK) != 0) {
    return fail(cannot("write in", nearest, errno));
  }
  return {};
}

Result<> make_folder(const Path& folder) {
  Result<> done = require_sandbox_allows(folder);
  std::error_code error;
  if (done && !std::filesystem::create_directories(folder, error) && error) {
    return fail(cannot("create", folder, error.value()));
  }
  for (Path below = folder; done && below.has_relative_path(); below = below.parent_path()) {
    done = sync_folder(below.parent_path());
  }
  return done;
}

}  // namespace sinkd::iceberg::local
