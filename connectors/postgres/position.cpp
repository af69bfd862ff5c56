#include "connectors/postgres/position.hpp"

#include <fmt/core.h>

namespace sinkd::postgres {

std::string lsn_text(Lsn lsn) {
  return fmt::format("{:X}/{:X}", lsn >> 32, static_cast<std::uint32_t>(lsn));
}

std::optional<Lsn> parse_lsn(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) {
    return std::nullopt;
  }
  const auto high = parse_number<std::uint32_t>(text.substr(0, slash), 16);
  const auto low = parse_number<std::uint32_t>(text.substr(slash + 1), 16);
  return high && low ? std::optional(Lsn{*high} << 32 | *low) : std::nullopt;
}

}  // namespace sinkd::postgres
