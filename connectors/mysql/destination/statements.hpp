#pragma once

#include "connectors/mysql/destination/target.hpp"

// What makes a target as it is wanted. DDL has no transactions, so each step can be done again.
namespace sinkd::mysql {

/// With its key, and none of its other indexes.
std::string creation_of(const Target& target);

/// For the columns that have come, gone or changed. At the finish, those that have gone are
/// dropped.
Names evolution_of(const Target& target, bool finishes);

/// One for each that the table lacks.
std::vector<std::pair<const Definition::Index*, std::string>> missing_indexes(const Target& target);

/// Null if it is not copied, with all the columns that the key refers to.
const Target* referenced_by(const Definition::ForeignKey& key, const Site& site);
/// A name must be unique in the whole database.
std::string name_in_target(const Definition::ForeignKey& key, const Target& target);
std::string orphan_query(const Definition::ForeignKey& key, const TableName& child,
                         const TableName& parent);
std::string addition_of(const Definition::ForeignKey& key, const Target& target,
                        const TableName& parent);

}  // namespace sinkd::mysql
