#pragma once

#include "connectors/formats/encoder.hpp"

namespace sinkd::formats {

/// For the envelopes `upsert` and `append`, whose value is the row itself.
Result<std::unique_ptr<Encoder>> make_plain_encoder(const Options& options, const Table& table,
                                                    const Registrar& registrar);

}  // namespace sinkd::formats
