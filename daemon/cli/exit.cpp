#include "daemon/cli/exit.hpp"

#include <fmt/core.h>

#include "core/model/text.hpp"

namespace sinkd::cli {

Exit complain(Exit exit, std::string_view cause, const std::vector<std::string>& hints) {
  warn(cause);
  for (const std::string& hint : hints) {
    fmt::print(stderr, "  {}\n", printable(hint));
  }
  return exit;
}

Exit complain(const Error& error) {
  return complain(Exit::failure, error.cause, error.hints);
}

Exit complain_of_mistakes(const std::vector<std::string>& mistakes) {
  for (const std::string& mistake : mistakes) {
    fmt::print(stderr, "{}\n", printable(mistake));
  }
  return Exit::configuration;
}

void warn(std::string_view text) {
  fmt::print(stderr, "sinkd: {}\n", printable(text));
}

}  // namespace sinkd::cli
