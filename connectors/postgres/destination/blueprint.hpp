#pragma once

#include "connectors/postgres/destination/settings.hpp"

namespace sinkd::postgres::into {

/// What a target for these rows would be made of. It covers each column of the shape, which may be
/// older than the table's structure.
Structure blueprint_of(const Table& table, const Settings& settings);

/// Whether its default is the same for every row.
bool is_constant(const Structure::Field& field);

/// Whether each value of the first type is, unchanged, one of the second.
bool widens(std::string_view from, std::string_view to);

}  // namespace sinkd::postgres::into
