#pragma once

#include <string>
#include <string_view>

#include "connectors/sql/words.hpp"

namespace sinkd::postgres {

using sql::sha256;

/// A name for SQL, always in double quotes.
std::string identifier(std::string_view name);

/// A value for SQL, spelt exactly as the server's `quote_literal` does.
std::string literal(std::string_view text);

/// A value for a replication command, which knows no escape strings.
std::string replication_literal(std::string_view text);

}  // namespace sinkd::postgres
