#include "connectors/file/generation.hpp"

#include <algorithm>
#include <tuple>

namespace sinkd::file {

bool Generation::live() const {
  return std::ranges::any_of(carriers, [](const Carrier* carrier) { return carrier->file.live(); });
}

LogFile& Generation::file() const {
  const auto merit = [](const Carrier* carrier) {
    const LogFile& file = carrier->file;
    return std::tuple(file.length(), !file.compressed(), file.live(), file.listed());
  };
  return std::ranges::max(carriers, {}, merit)->file;
}

}  // namespace sinkd::file
