#pragma once

#include <memory>
#include <string>

#include "connectors/formats/flat_rows.hpp"

// RFC 4180, with each value in its text form. Neither function ends its line.
namespace sinkd::formats {

std::string csv_header(const FlatShape& shape, bool escape_formulas);

std::unique_ptr<Encoder> make_csv_encoder(KeyWriter key, FlatShape shape, bool escape_formulas);

}  // namespace sinkd::formats
