#include "connectors/file/posix.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/model/text.hpp"

namespace sinkd::file {
namespace {

FileTime time_of(const statx_timestamp& stamp) {
  return FileTime(std::chrono::seconds(stamp.tv_sec) + std::chrono::nanoseconds(stamp.tv_nsec));
}

Kind kind_of(unsigned mode) {
  if (S_ISREG(mode)) {
    return Kind::file;
  }
  return S_ISDIR(mode) ? Kind::folder : Kind::other;
}

OrErrno<Status> status_at(int descriptor, const char* path, int flags) {
  struct statx found{};
  if (::statx(descriptor, path, flags, STATX_BASIC_STATS | STATX_BTIME, &found) != 0) {
    return std::unexpected(errno);
  }
  const bool has_birth = (found.stx_mask & STATX_BTIME) != 0;
  return Status{
      .device = makedev(found.stx_dev_major, found.stx_dev_minor),
      .id = {.inode = found.stx_ino, .birth = has_birth ? time_of(found.stx_btime) : FileTime()},
      .kind = kind_of(found.stx_mode),
      .size = found.stx_size,
      .modified = time_of(found.stx_mtime),
      .changed = time_of(found.stx_ctime),
      .deleted = found.stx_nlink == 0};
}

}  // namespace

OrErrno<Status> status_of(const std::string& path) {
  return status_at(AT_FDCWD, path.c_str(), 0);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) {
    ::close(number_);
  }
}

OrErrno<Descriptor> Descriptor::open(const std::string& path) {
  // Without O_NONBLOCK, a pipe that has just taken the file's name would block the call.
  const int number = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (number < 0) {
    return std::unexpected(errno);
  }
  return Descriptor(number);
}

OrErrno<Status> Descriptor::status() const {
  return status_at(number_, "", AT_EMPTY_PATH);
}

OrErrno<std::size_t> Descriptor::read(std::uint64_t offset, std::span<char> buffer) const {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const ssize_t count = ::pread(number_, buffer.data() + filled, buffer.size() - filled,
                                  static_cast<off_t>(offset + filled));
    if (count == 0) {
      break;
    }
    if (count > 0) {
      filled += static_cast<std::size_t>(count);
    } else if (errno != EINTR) {
      return std::unexpected(errno);
    }
  }
  return filled;
}

bool Descriptor::scarce() const {
  // The kernel hands out the lowest free number, so this counts what every job has open.
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<rlim_t>(number_) >= limit.rlim_cur / 4 * 3;
}

bool is_absence(int error) {
  return error == ENOENT || error == ENOTDIR || error == ELOOP || error == ESTALE;
}

Error cannot_read(std::string_view path, int error) {
  Error failure{.system = "file",
                .cause = fmt::format("cannot read {}: {}", printable(path),
                                     std::generic_category().message(error))};
  if (error == EACCES || error == EPERM) {
    failure.hints = {
        fmt::format("Let sinkd's user (uid {}) read it, or add it to `exclude`.", ::geteuid())};
    failure.recovery = Recovery::needs_operator;
  } else if (error == EMFILE) {
    failure.hints = {"Raise the daemon's limit on open files (`LimitNOFILE=` under systemd)."};
  }
  return failure;
}

const Sandbox& sandbox() {
  static const Sandbox at_start = Sandbox::of_this_process();
  return at_start;
}

}  // namespace sinkd::file
