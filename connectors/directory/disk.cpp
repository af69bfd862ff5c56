#include "connectors/directory/disk.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "connectors/directory/errors.hpp"

namespace sinkd::directory {
namespace {

/// `outcome` is what a system call has just returned.
Result<> checked(int outcome, std::string_view verb, const Path& path) {
  return outcome < 0 ? fail(cannot(verb, path, errno)) : Result<>();
}

Result<> checked(const std::error_code& error, std::string_view verb, const Path& path) {
  return error ? fail(cannot(verb, path, error.value())) : Result<>();
}

}  // namespace

Result<File> File::open(const Path& path, int flags, std::string_view verb) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor < 0) {
    return fail(cannot(verb, path, errno));
  }
  return File(path, descriptor);
}

Result<File> File::create(const Path& path) {
  return open(path, O_WRONLY | O_CREAT | O_EXCL, "create");
}

Result<File> File::to_append(const Path& path) {
  return open(path, O_WRONLY | O_APPEND, "write");
}

Result<File> File::to_read(const Path& path) {
  return open(path, O_RDONLY, "read");
}

File::~File() {
  if (descriptor_ >= 0) {
    ::close(descriptor_);
  }
}

Result<> File::append(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) {
      return fail(cannot("write", path_, errno));
    }
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return {};
}

void File::start_sync() const {
  ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
}

Result<> File::sync() const {
  return checked(::fsync(descriptor_), "write", path_);
}

Result<std::string> File::read(std::uint64_t offset, std::size_t size) const {
  std::string bytes(size, '\0');
  for (std::size_t done = 0; done < size;) {
    const ssize_t got =
        ::pread(descriptor_, &bytes[done], size - done, static_cast<off_t>(offset + done));
    if (got == 0 || (got < 0 && errno != EINTR)) {
      return fail(cannot("read", path_, got == 0 ? ENODATA : errno));
    }
    done += std::max<ssize_t>(got, 0);
  }
  return bytes;
}

Result<std::string> File::read_all() const {
  const off_t size = ::lseek(descriptor_, 0, SEEK_END);
  return size < 0 ? fail(cannot("read", path_, errno)) : read(0, size);
}

bool is_missing(const Path& path) {
  return ::access(path.c_str(), F_OK) != 0 && errno == ENOENT;
}

Result<> write_file(const Path& path, std::string_view bytes) {
  const auto file = File::create(path);
  if (!file) {
    return fail(file.error());
  }
  if (Result<> written = file->append(bytes); !written) {
    return written;
  }
  return file->sync();
}

Result<std::vector<std::string>> names_in(const Path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error && error.value() != ENOENT) {
    return fail(cannot("list", folder, error.value()));
  }
  std::ranges::sort(names);
  return names;
}

Result<> make_folder(const Path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  return checked(error, "create", folder);
}

Result<> sync_folder(const Path& folder) {
  const Result<File> opened = File::to_read(folder);
  if (opened) {
    return opened->sync();
  }
  return is_missing(folder) ? Result<>() : fail(opened.error());
}

Result<> require_writable(const Path& folder) {
  Path nearest = folder;
  while (is_missing(nearest)) {
    nearest = nearest.parent_path();
  }
  return checked(::access((nearest / ".").c_str(), W_OK | X_OK), "write in", nearest);
}

Result<> require_same_file_system(const Path& from, const Path& to) {
  struct stat source{};
  struct stat target{};
  if (::stat(from.c_str(), &source) != 0 || ::stat(to.c_str(), &target) != 0) {
    return fail(cannot("publish in", to, errno));
  }
  return source.st_dev == target.st_dev ? Result<>() : fail(cannot("publish in", to, EXDEV));
}

Result<> move(const Path& from, const Path& to) {
  return checked(std::rename(from.c_str(), to.c_str()), "create", to);
}

Result<> remove_file(const Path& path) {
  std::error_code error;
  std::filesystem::remove(path, error);
  return checked(error, "remove", path);
}

Result<> remove_files_if(const Path& folder,
                         const std::function<bool(const std::string& name)>& unwanted) {
  const auto names = names_in(folder);
  if (!names) {
    return fail(names.error());
  }
  for (const std::string& name : *names) {
    if (Result<> removed = unwanted(name) ? remove_file(folder / name) : Result<>(); !removed) {
      return removed;
    }
  }
  return {};
}

Result<> remove_folder(const Path& folder) {
  std::error_code error;
  std::filesystem::remove_all(folder, error);
  return checked(error, "remove", folder);
}

}  // namespace sinkd::directory
