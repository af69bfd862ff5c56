#pragma once

#include "connectors/formats/encoder.hpp"

namespace sinkd::formats {

/// For a table of log lines. Each is one record, with the key of its origin.
Result<std::unique_ptr<Encoder>> make_line_encoder(const Options& options, const Table& table,
                                                   const Registrar& registrar);

}  // namespace sinkd::formats
