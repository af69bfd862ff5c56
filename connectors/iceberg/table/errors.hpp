#pragma once

#include <fmt/core.h>

#include "connectors/iceberg/catalog/catalog.hpp"
#include "connectors/iceberg/errors.hpp"
#include "core/model/text.hpp"

namespace sinkd::iceberg {

inline constexpr auto copy_again =
    "To copy the rows again, set `if_not_empty: truncate` and run `sinkd reset` with `--table`.";

/// `predicate` reads like "was dropped".
inline Error table_error(const Identifier& table, std::string_view predicate,
                         std::vector<std::string> hints) {
  return lasting_error(fmt::format("table '{}' {}", printable(table.text()), predicate),
                       std::move(hints));
}

inline Error unreadable_file(std::string_view location, std::string_view why) {
  return lasting_error(fmt::format("cannot read '{}': {}", printable(location), printable(why)),
                       {"If the file is damaged, restore it. If another program wrote it, have "
                        "that rewrite the table's files as Parquet with field ids."});
}

/// Calls one of the functions that throw on malformed bytes.
template <typename Parse>
auto parsed(std::string_view location, const Parse& parse) -> Result<decltype(parse())> {
  try {
    return parse();
  } catch (const std::exception& error) {
    return fail(unreadable_file(location, error.what()));
  }
}

}  // namespace sinkd::iceberg
