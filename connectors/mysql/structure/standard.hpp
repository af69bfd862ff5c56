#pragma once

#include "connectors/mysql/structure/definition.hpp"

// Between MySQL's definitions and Structure, whose SQL is PostgreSQL's. Neither way loses a value.
namespace sinkd::mysql {

Structure to_standard(const Definition& definition, const Table& table,
                      const Conventions& conventions);

/// For the table's columns, with or without a structure.
Definition from_standard(const Table& table, bool for_mariadb);

/// Cuts the types of its columns down to what a unique index holds.
void make_indexable(Definition& definition, Definition::Index& key);

/// A constant in its Column's text form, if it is simple enough to be sure of.
std::optional<std::string> standard_value(const std::string& text, const Declaration& declaration,
                                          const Conventions& conventions);

}  // namespace sinkd::mysql
