#pragma once

#include "connectors/formats/encoder.hpp"

namespace sinkd::formats {

/// For the keys, values, tombstones and headers of Debezium 3's connectors for PostgreSQL and
/// MySQL.
Result<std::unique_ptr<Encoder>> make_debezium_encoder(const Options& options, const Table& table,
                                                       const Registrar& registrar);

}  // namespace sinkd::formats
