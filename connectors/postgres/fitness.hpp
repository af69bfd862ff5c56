#pragma once

#include "connectors/postgres/survey.hpp"

namespace sinkd::postgres {

/// The columns that name a row in the destination. Empty if there are none.
Names key_of(const TableFacts& table, const Choice& choice);

/// The statements that give the table, and each of its leaves, a full replica identity.
std::string full_identity_statements(const TableFacts& table);

/// Why the table's changes cannot be captured, or would fail once it is published.
Errors stream_problems(const TableFacts& table, const Survey& survey, const Options& options);

/// Why its rows cannot be copied.
Errors copy_problems(const TableFacts& table, const Survey& survey, const Options& options);

/// All that keeps the job from taking the table on, the two kinds above included.
Errors entry_problems(const TableFacts& table, const Survey& survey, const Options& options);

/// All that keeps a load from reading the table.
Errors load_problems(const TableFacts& table, const Survey& survey, const Options& options);

/// An error for each table that is named in the configuration and does not exist.
Errors missing_tables(const Survey& survey, const Options& options);

}  // namespace sinkd::postgres
