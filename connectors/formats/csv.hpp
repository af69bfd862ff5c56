#pragma once

#include <memory>
#include <string>

#include "connectors/formats/flat_rows.hpp"

// RFC 4180, with each value in its text form. Neither header nor record ends its line.
namespace sinkd::formats {

/// Its values are never escaped as formulas.
bool is_number(const Column& column);
bool looks_like_formula(std::string_view text);

std::string csv_header(const FlatShape& shape, bool escape_formulas);

std::unique_ptr<Encoder> make_csv_encoder(KeyWriter key, FlatShape shape, bool escape_formulas);

}  // namespace sinkd::formats
