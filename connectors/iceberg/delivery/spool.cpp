#include "connectors/iceberg/delivery/spool.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

#include "connectors/iceberg/errors.hpp"
#include "core/model/nameless_file.hpp"
#include "core/model/text.hpp"

namespace sinkd::iceberg {

std::optional<Spool::Extent> Spool::put(std::string_view bytes) {
  if (!file_) {
    const int descriptor = open_nameless_file(folder_);
    if (descriptor < 0) {
      failure_ = error_for("make");
      return std::nullopt;
    }
    file_.reset(::fdopen(descriptor, "w+"));
  }
  const Extent extent{.offset = size_, .size = bytes.size()};
  while (!bytes.empty()) {
    const ssize_t written = ::pwrite(::fileno(file_.get()), bytes.data(), bytes.size(), size_);
    if (written < 0) {
      failure_ = error_for("write");
      return std::nullopt;
    }
    size_ += written;
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return extent;
}

Result<std::string> Spool::get(Extent extent) const {
  std::string bytes(extent.size, '\0');
  if (::pread(::fileno(file_.get()), bytes.data(), bytes.size(), extent.offset) !=
      std::ssize(bytes)) {
    return fail(error_for("read"));
  }
  return bytes;
}

void Spool::clear() {
  file_.reset();
  size_ = 0;
  failure_.reset();
}

Error Spool::error_for(std::string_view verb) const {
  const std::string why = std::generic_category().message(errno);
  return passing_error(
      fmt::format("cannot {} a scratch file in '{}': {}", verb, printable(folder_.native()), why),
      {"Rows wait there for their commit. Make room on that disk."});
}

}  // namespace sinkd::iceberg
