#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/sql/words.hpp"

namespace sinkd::postgres {

using Oid = std::uint32_t;
/// A place in the write-ahead log.
using Lsn = std::uint64_t;

/// All transactions that commit before `lsn` lie behind it, and so do the first `changes` of one
/// that commits right there.
struct Position {
  Lsn lsn = 0;
  std::uint64_t changes = 0;

  auto operator<=>(const Position&) const = default;
};

/// As the server spells it: `16/B374D848`.
std::string lsn_text(Lsn lsn);
std::optional<Lsn> parse_lsn(std::string_view text);

}  // namespace sinkd::postgres
