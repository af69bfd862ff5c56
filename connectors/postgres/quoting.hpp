#pragma once

#include <string>
#include <string_view>

namespace sinkd::postgres {

/// A name for SQL, always in double quotes.
std::string identifier(std::string_view name);

/// A value for SQL, spelt exactly as the server's `quote_literal` does.
std::string literal(std::string_view text);

/// A value for a replication command, which knows no escape strings.
std::string replication_literal(std::string_view text);

/// One word for a shell, in a command that a hint suggests.
std::string shell_word(std::string_view text);

/// Like the server's `encode(sha256(bytes), 'hex')`.
std::string sha256(std::string_view bytes);

}  // namespace sinkd::postgres
