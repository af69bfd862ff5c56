#include "daemon/service/state_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/store/schema.hpp"
#include "core/store/store.hpp"

namespace sinkd {
namespace {

namespace fs = std::filesystem;

constexpr auto socket_name = "sinkd.sock";

}  // namespace

fs::path socket_path(const fs::path& state_dir) {
  return state_dir / socket_name;
}

Result<Remembered> StateFolder::claim() {
  const std::scoped_lock guard(mutex_);
  database_.reset();
  lock_.reset();
  Result<Lock> locked = lock();
  Result<Database> database =
      locked ? open_state_database(path_, Database::Access::write) : fail(locked.error());
  if (!database) {
    return fail(database.error());
  }
  lock_ = std::move(*locked);
  return load_state(database_.emplace(std::move(*database)));
}

Result<Saved> StateFolder::save(const Changes& changes) {
  const std::scoped_lock guard(mutex_);
  if (!database_) {
    return fail({.system = "sinkd", .cause = "the state folder is gone"});
  }
  return save_changes(*database_, changes);
}

void StateFolder::tidy() {
  const std::scoped_lock guard(mutex_);
  if (database_) {
    database_->checkpoint();
    std::ignore = database_->outcome();
  }
}

bool StateFolder::intact() const {
  const std::scoped_lock guard(mutex_);
  return lock_ && faccessat(dirfd(lock_.get()), socket_name, F_OK, 0) == 0 &&
         access(state_database_path(path_).c_str(), F_OK) == 0;
}

void StateFolder::remove_socket() const {
  if (const std::unique_lock guard(mutex_, std::try_to_lock); guard && lock_) {
    unlinkat(dirfd(lock_.get()), socket_name, 0);
  }
}

/// The lock is on the folder itself, so it needs no free space, and dies with the process.
Result<StateFolder::Lock> StateFolder::lock() {
  std::error_code error;
  if (fs::create_directories(path_, error)) {
    fs::permissions(path_, fs::perms::others_all, fs::perm_options::remove, error);
  }
  Lock folder(error ? nullptr : opendir(path_.c_str()), closedir);
  if (!error && (!folder || flock(dirfd(folder.get()), LOCK_EX | LOCK_NB) != 0)) {
    error.assign(errno, std::generic_category());
  }
  contested_ = error == std::errc::operation_would_block;
  if (contested_) {
    return fail(
        {.system = "sinkd",
         .cause = fmt::format("another daemon is already running in {}", path_.string()),
         .hints = {"Stop it, or give this one its own `state_dir`.",
                   "`sinkd stream run` has the folder too, for as long as its run lasts."}});
  }
  if (error) {
    return fail({.system = "sinkd",
                 .cause = fmt::format("cannot use the state folder {}: {}", path_.string(),
                                      error.message()),
                 .hints = {"Set `state_dir` to a folder that this user may write."}});
  }
  return folder;
}

}  // namespace sinkd
