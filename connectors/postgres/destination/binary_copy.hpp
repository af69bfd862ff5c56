#pragma once

#include <string>
#include <string_view>

#include "core/model/table.hpp"

/// COPY's binary format. Parsing text is half of what a load costs the server, which has only one
/// process for it.
namespace sinkd::postgres::into {

inline constexpr std::string_view binary_copy_header{"PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0", 19};
inline constexpr std::string_view binary_copy_trailer = "\377\377";

/// Appends a value's bytes. False for a rare one that is left to the text format, such as NaN.
using BinaryForm = bool (*)(std::string& out, std::string_view text);

/// Null unless the column's values go into that type as they are.
BinaryForm binary_form(const Column& source, std::string_view base_type);

void append_field_count(std::string& out, std::size_t count);
void append_null_field(std::string& out);
bool append_field(std::string& out, BinaryForm form, std::string_view text);

}  // namespace sinkd::postgres::into
