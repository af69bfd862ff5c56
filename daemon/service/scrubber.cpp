#include "daemon/service/scrubber.hpp"

#include <ranges>

#include "config/report.hpp"
#include "core/model/text.hpp"

namespace sinkd {

void Scrubber::hide(const std::vector<std::string>& secrets) {
  const std::scoped_lock lock(mutex_);
  secrets_.insert(secrets.begin(), secrets.end());
  secrets_.erase("");
}

std::string Scrubber::scrub(std::string_view text) const {
  std::string masked(text);
  const std::scoped_lock lock(mutex_);
  // Backwards, so that a secret is masked before one that it starts with.
  for (const std::string& secret : secrets_ | std::views::reverse) {
    masked = config::replace_word(std::move(masked), secret, "***");
  }
  return printable(masked);
}

}  // namespace sinkd
