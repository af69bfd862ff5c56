#pragma once

#include <cstdint>

#include "connectors/postgres/destination/script.hpp"

/// The indexes and constraints of the tables that the job has made.
namespace sinkd::postgres::into {

/// When a part is added. Each includes those before it.
enum class Phase : std::uint8_t { created, copied, finished };

/// Those that are due and missing, but for the foreign keys.
void add_parts(Script& script, const Target& target, Phase phase, const Progress& made,
               const Settings& settings);

void add_foreign_keys(Script& script, const Target& target, const Progress& made);

/// Those that the source has dropped, or defined anew.
void drop_stale_parts(Script& script, const Progress& made);

/// Drops what could refuse rows that the source holds, if only for the order in which they come.
/// Completing the tables adds that again.
void make_way_for_rows(Script& script, const Progress& made, const Settings& settings);

}  // namespace sinkd::postgres::into
