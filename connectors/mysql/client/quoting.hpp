#pragma once

#include <string>
#include <string_view>

#include "core/model/structure.hpp"

namespace sinkd::mysql {

/// A name for SQL, always in backticks.
std::string identifier(std::string_view name);
std::string identifier(const TableName& table);

/// UTF-8 text for SQL. Every session has backslash escapes on.
void append_literal(std::string& out, std::string_view text);
std::string literal(std::string_view text);

void append_hex(std::string& out, std::string_view bytes);
std::string hex(std::string_view bytes);

}  // namespace sinkd::mysql
