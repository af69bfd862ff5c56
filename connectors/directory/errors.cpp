#include "connectors/directory/errors.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "core/model/sandbox.hpp"
#include "core/model/text.hpp"

namespace sinkd::directory {

Error cannot(std::string_view verb, const std::filesystem::path& path, int number) {
  // The names of our own files are new at each attempt, and would make the failure look new too.
  std::string place = printable(path.native());
  if (const auto own = place.find("/writer-", place.find("/.sinkd/")); own != std::string::npos) {
    place = fmt::format("a file in '{}'", place.substr(0, own));
  } else {
    place = fmt::format("'{}'", place);
  }
  const std::string cause =
      fmt::format("cannot {} {}: {}", verb, place, std::generic_category().message(number));
  switch (number) {
    case ENOSPC:
    case EDQUOT:
      return passing_error(cause, {"The disk is full: make room on it, or move published files "
                                   "away. No partial file is visible, and nothing is lost"});
    case EFBIG:
      return passing_error(cause, {"Raise the limit on the size of a file, as with LimitFSIZE"});
    case EACCES:
    case EPERM:
    case EROFS:
      return lasting_error(cause, {"Let sinkd's user write there, or choose another `directory`"});
    case ENOTDIR:
    case EEXIST:
    case ELOOP:
    case ENAMETOOLONG:
      return lasting_error(cause, {"Each part of this path must be a folder: correct `directory`, "
                                   "or move away what is in its place"});
    case EXDEV:
      return lasting_error(cause, {"A file appears whole by being renamed, so keep all the folders "
                                   "below `directory` on one file system"});
    default:
      return passing_error(cause);
  }
}

Result<> require_sandbox_allows(const std::filesystem::path& directory) {
  const auto barrier = Sandbox::of_this_process().forbids_writing(directory);
  if (!barrier) {
    return {};
  }
  return fail(lasting_error(
      fmt::format("cannot write in '{}': {}", printable(directory.native()), barrier->cause),
      {barrier->hint()}));
}

}  // namespace sinkd::directory
