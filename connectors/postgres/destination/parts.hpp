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

/// Drops what the source has dropped. If `rows_follow`, also what could refuse rows only for the
/// order in which they come; the next finish adds that again.
void drop_parts(Script& script, const Progress& made, bool rows_follow);

}  // namespace sinkd::postgres::into
