#pragma once

#include "connectors/postgres/destination/script.hpp"

/// Makes target tables, and keeps their columns in step with the source's.
namespace sinkd::postgres::into {

/// With its partitions, but with no index or constraint yet.
void create_table(Script& script, const Target& target);

/// A new label cannot be used until it is committed.
void add_labels(Script& script);

/// So that an existing table takes the rows of this shape. It destroys nothing.
void evolve(Script& script, const Target& target, const Settings& settings);

/// Once no more rows come: gives the job's own table exactly the source's columns.
void settle_columns(Script& script, const Target& target, const Settings& settings);

/// Once after the copy, where changes need the statistics or autovacuum would never gather them.
void analyze(Script& script, const Target& target, const Settings& settings);

/// Moves each sequence on to where the source's is, and never back.
void advance_sequences(Script& script, const Target& target, const Settings& settings);

/// The types and sequences that the source has beside its tables.
void bring_neighbours(Script& script, const Target& target);

}  // namespace sinkd::postgres::into
