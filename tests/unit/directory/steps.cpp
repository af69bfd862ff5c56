#include "tests/unit/directory/steps.hpp"

#include <fmt/core.h>
#include <sys/types.h>

#include <cerrno>
#include <filesystem>
#include <utility>

namespace sinkd::directory {
namespace {

Steps* watcher = nullptr;

bool allow(std::string_view call, const std::string& path) {
  return watcher == nullptr || watcher->allow(fmt::format("{} {}", call, path));
}

std::string path_of(int descriptor) {
  return std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", descriptor));
}

}  // namespace

Steps::Steps(std::size_t number, Fault fault) : number_(number), fault_(std::move(fault)) {
  watcher = this;
}

Steps::~Steps() {
  watcher = nullptr;
}

bool Steps::allow(const std::string& step) {
  if (seen.size() == number_) {
    watcher = nullptr;
    failure_ = fault_();
    watcher = this;
  }
  seen.push_back(step);
  errno = failure_;
  return failure_ == 0;
}

// NOLINTBEGIN(readability-identifier-naming): the linker's names
extern "C" {
ssize_t __real_write(int descriptor, const void* bytes, std::size_t size);
int __real_fsync(int descriptor);
int __real_rename(const char* from, const char* to);

ssize_t __wrap_write(int descriptor, const void* bytes, std::size_t size) {
  return allow("write", path_of(descriptor)) ? __real_write(descriptor, bytes, size) : -1;
}
int __wrap_fsync(int descriptor) {
  return allow("fsync", path_of(descriptor)) ? __real_fsync(descriptor) : -1;
}
int __wrap_rename(const char* from, const char* to) {
  return allow("rename", to) ? __real_rename(from, to) : -1;
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace sinkd::directory
