#include "daemon/service/state_folder.hpp"

#include <fmt/core.h>
#include <sys/file.h>

#include "core/store/schema.hpp"

namespace sinkd {

Result<StateFolder> StateFolder::claim(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::create_directories(path, error)) {
    fs::permissions(path, fs::perms::others_all, fs::perm_options::remove, error);
  }
  decltype(lock) folder(error ? nullptr : opendir(path.c_str()), closedir);
  // The lock is on the folder itself, so it needs no free space and dies with the process.
  if (!error && (!folder || flock(dirfd(folder.get()), LOCK_EX | LOCK_NB) != 0)) {
    error.assign(errno, std::generic_category());
  }
  if (error == std::errc::operation_would_block) {
    return fail({.system = "sinkd",
                 .cause = fmt::format("another daemon is already running in {}", path.string()),
                 .hints = {"Stop it, or give this one its own `state_dir`."}});
  }
  if (error) {
    return fail(
        {.system = "sinkd",
         .cause = fmt::format("cannot use the state folder {}: {}", path.string(), error.message()),
         .hints = {"Set `state_dir` to a folder that this user may write."}});
  }
  Result<Database> database = open_state_database(path, Database::Access::write);
  if (!database) {
    return fail(database.error());
  }
  return StateFolder{.lock = std::move(folder), .database = std::move(*database)};
}

}  // namespace sinkd
