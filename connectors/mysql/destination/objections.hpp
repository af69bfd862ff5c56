#pragma once

#include "connectors/mysql/destination/target.hpp"

namespace sinkd::mysql {

/// All that keeps the rows from going into these targets.
Errors objections(const Site& site, const Settings& settings, const ProgressTable& progress);

/// The name that the target still has for a column that the source has renamed; else empty.
std::string former_name(const Target& target, const Definition::Field& field);

/// Whether the target's column has the type that the source's had, and should follow it.
bool follows_its_type(const Target& target, const Definition::Field& field);

Error table_is_gone(const Settings& settings, const std::string& source, const TableName& target);

}  // namespace sinkd::mysql
