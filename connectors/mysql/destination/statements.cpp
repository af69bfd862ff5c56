#include "connectors/mysql/destination/statements.hpp"

#include "connectors/mysql/destination/literals.hpp"
#include "connectors/mysql/destination/objections.hpp"

namespace sinkd::mysql {
namespace {

using WantedField = Definition::Field;

constexpr std::size_t longest_comment = 1024;

std::string column_list(const Names& columns) {
  return joined(columns, ", ", [](const std::string& it) { return identifier(it); });
}

std::string now_sql(const WantedField& field) {
  return fmt::format("CURRENT_TIMESTAMP({})", field.declaration.scale);
}

/// MySQL takes only an expression as the default of a large type.
std::string as_default(const std::string& value, const Declaration& it) {
  const bool is_large =
      it.extent == Declaration::Extent::large || (it.kind >= Kind::json && it.kind <= Kind::vector);
  return is_large ? '(' + value + ')' : value;
}

std::string default_of(const WantedField& field) {
  if (field.constant) {
    return as_default(literal(*field.constant), field.declaration);
  }
  return field.is_now ? now_sql(field) : field.expression;
}

std::string declaration_of(const WantedField& field, const std::string& usual) {
  const Declaration& it = field.declaration;
  std::string text = identifier(it.name) + ' ' + field.type;
  text += it.collation.empty() ? "" : " COLLATE " + identifier(it.collation);
  text += it.nullable ? " NULL" : " NOT NULL";
  text += usual.empty() ? "" : " DEFAULT " + usual;
  text += field.follows_updates ? " ON UPDATE " + now_sql(field) : "";
  text += field.counts ? " AUTO_INCREMENT" : "";
  return text + (field.comment.empty() || field.comment.size() > longest_comment
                     ? ""
                     : " COMMENT " + literal(field.comment));
}

std::string declaration_of(const WantedField& field) {
  return declaration_of(field, default_of(field));
}

std::string parts_of(const Definition::Index& index) {
  return joined(index.parts, ", ", [&](const Definition::Index::Part& it) {
    const bool is_cut = it.prefix > 0 && index.special.empty();
    return fmt::format("{}{}{}", identifier(it.column),
                       is_cut ? fmt::format("({})", it.prefix) : "", it.descends ? " DESC" : "");
  });
}

/// The rows that are there get what the source gave its own.
void add_column(const Target& target, const WantedField& field, Names& actions) {
  const auto source = std::ranges::find(target.table->columns, field.name(), &Column::name);
  std::string first;
  if (field.first_value && source != target.table->columns.end()) {
    append_value(first, *field.first_value, *source, field.declaration);
    first = as_default(first, field.declaration);
  }
  WantedField added = field;
  added.declaration.nullable = added.declaration.nullable || first.empty();
  added.follows_updates = false;
  actions.push_back("ADD " + declaration_of(added, first));
  added.follows_updates = field.follows_updates;
  if (default_of(field) != first) {
    actions.push_back("MODIFY " + declaration_of(added));
  }
}

/// It would refuse rows that the source takes.
bool is_in_the_way(const WantedField& column, const WantedField& field) {
  const Declaration& ours = column.declaration;
  const Declaration& theirs = field.declaration;
  const bool compares_otherwise = ours.type() == theirs.type() && !theirs.collation.empty() &&
                                  ours.collation != theirs.collation;
  return (theirs.nullable && !ours.nullable) || compares_otherwise;
}

/// A type that the user has chosen since is left alone.
bool is_settled(const WantedField& column, const WantedField& field) {
  return column.declaration.type() != field.declaration.type() ||
         (column.declaration.nullable == field.declaration.nullable &&
          default_of(column) == default_of(field) && !is_in_the_way(column, field));
}

void follow_field(const Target& target, const WantedField& field, bool finishes, Names& actions) {
  const WantedField* const column = target.standing->find(field.name());
  if (const std::string former = former_name(target, field); !former.empty()) {
    actions.push_back(
        target.own
            ? fmt::format("CHANGE {} {}", identifier(former), declaration_of(field))
            : fmt::format("RENAME COLUMN {} TO {}", identifier(former), identifier(field.name())));
  } else if (column == nullptr) {
    add_column(target, field, actions);
  } else if (target.own && finishes && !is_settled(*column, field)) {
    actions.push_back("MODIFY " + declaration_of(field));
  } else if (follows_its_type(target, field) || (target.own && is_in_the_way(*column, field))) {
    WantedField changed = field;
    changed.declaration.nullable = field.declaration.nullable || column->declaration.nullable;
    actions.push_back("MODIFY " + declaration_of(changed));
  }
}

}  // namespace

std::string creation_of(const Target& target) {
  const Definition& wanted = target.wanted;
  std::string body =
      joined(wanted.fields, ", ", [](const WantedField& it) { return declaration_of(it); });
  if (!wanted.indexes.empty() && wanted.indexes.front().name == "PRIMARY") {
    body += fmt::format(", PRIMARY KEY ({})", parts_of(wanted.indexes.front()));
  }
  return fmt::format(
      "CREATE TABLE IF NOT EXISTS {} ({}) ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET = "
      "utf8mb4 COMMENT = {}",
      identifier(target.name), body,
      literal(wanted.comment.size() > longest_comment ? "" : wanted.comment));
}

Names evolution_of(const Target& target, bool finishes) {
  Names actions;
  Names renamed;
  for (const Definition::Index& index : target.standing->indexes) {
    const bool is_stale =
        target.table->structure && among(target.made_indexes, index.name) &&
        std::ranges::count(target.wanted.indexes, index.name, &Definition::Index::name) == 0;
    if (is_stale && (index.is_unique || finishes)) {
      actions.push_back("DROP INDEX " + identifier(index.name));
    }
  }
  for (const WantedField& field : target.wanted.fields) {
    renamed.push_back(former_name(target, field));
    follow_field(target, field, finishes, actions);
  }
  for (WantedField column : target.standing->fields) {
    const bool has_gone = target.memory && target.memory->columns.contains(column.name()) &&
                          target.wanted.find(column.name()) == nullptr &&
                          !among(renamed, column.name());
    if (has_gone && finishes && target.own) {
      actions.push_back("DROP " + identifier(column.name()));
    } else if (has_gone && column.needs_a_value()) {
      column.declaration.nullable = true;
      actions.push_back("MODIFY " + declaration_of(column));
    }
  }
  for (std::string& action : actions) {
    action = fmt::format("ALTER TABLE {} {}", identifier(target.name), action);
  }
  return actions;
}

std::vector<std::pair<const Definition::Index*, std::string>> missing_indexes(
    const Target& target) {
  std::vector<std::pair<const Definition::Index*, std::string>> missing;
  for (const Definition::Index& index : target.wanted.indexes) {
    if (std::ranges::count(target.standing->indexes, index.name, &Definition::Index::name) == 0 &&
        index.name != "PRIMARY") {
      missing.emplace_back(
          &index, fmt::format("ALTER TABLE {} ADD {} INDEX {} ({})", identifier(target.name),
                              index.is_unique ? "UNIQUE" : index.special, identifier(index.name),
                              parts_of(index)));
    }
  }
  return missing;
}

const Target* referenced_by(const Definition::ForeignKey& key, const Site& site) {
  const auto found = std::ranges::find(site.targets, key.referenced, &Target::source);
  const auto is_copied = [&](const std::string& it) { return found->wanted.find(it) != nullptr; };
  return found != site.targets.end() && std::ranges::all_of(key.referenced_columns, is_copied)
             ? &*found
             : nullptr;
}

std::string name_in_target(const Definition::ForeignKey& key, const Target& target) {
  const bool is_unique =
      target.name.name == target.table->name &&
      (target.table->system == "mysql" || key.name.starts_with(target.name.name));
  const std::string name = is_unique ? key.name : target.name.name + '_' + key.name;
  return name.size() <= longest_name ? name : "fk_" + sql::sha256(name).substr(0, 32);
}

std::string orphan_query(const Definition::ForeignKey& key, const TableName& child,
                         const TableName& parent) {
  Names present;
  Names equal;
  for (std::size_t part = 0; part < key.columns.size(); ++part) {
    present.push_back(fmt::format("child.{} IS NOT NULL", identifier(key.columns[part])));
    equal.push_back(fmt::format("parent.{} = child.{}", identifier(key.referenced_columns.at(part)),
                                identifier(key.columns[part])));
  }
  return fmt::format(
      "SELECT CONCAT_WS(', ', {}) FROM {} child WHERE {} AND NOT EXISTS (SELECT 1 FROM {} parent "
      "WHERE {}) LIMIT 1",
      column_list(key.columns), identifier(child), joined(present, " AND "), identifier(parent),
      joined(equal, " AND "));
}

std::string addition_of(const Definition::ForeignKey& key, const Target& target,
                        const TableName& parent) {
  return fmt::format("ALTER TABLE {} ADD CONSTRAINT {} FOREIGN KEY ({}) REFERENCES {} ({}){}",
                     identifier(target.name), identifier(name_in_target(key, target)),
                     column_list(key.columns), identifier(parent),
                     column_list(key.referenced_columns), key.rules);
}

}  // namespace sinkd::mysql
