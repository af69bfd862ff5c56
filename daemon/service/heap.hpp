#pragma once

// Left alone, glibc keeps the 20 MiB that a backlog has used for as long as the daemon runs.
namespace sinkd {

/// Only the main arena can be given back whole. Call it before any thread starts.
/// `$MALLOC_ARENA_MAX` overrules it.
void use_one_arena();

/// From now on, freed memory goes back to the system within seconds.
void keep_heap_trimmed();

}  // namespace sinkd
