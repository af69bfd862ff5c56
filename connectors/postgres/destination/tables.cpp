#include "connectors/postgres/destination/tables.hpp"

#include "connectors/postgres/destination/blueprint.hpp"
#include "connectors/postgres/destination/objections.hpp"
#include "connectors/postgres/destination/sql.hpp"

namespace sinkd::postgres::into {
namespace {

using Field = Structure::Field;

constexpr auto insufficient_privilege = "42501";

std::string unless_empty(std::string_view before, const std::string& text) {
  return text.empty() ? text : std::string(before) + text;
}

std::string column_sql(const Target& target, const Field& field) {
  return sql(target.name) + '.' + identifier(field.name);
}

/// Its name and type, with what generates it. `objections` has seen to the needs.
std::string declaration(Script& script, const Field& field) {
  script.supply(field.type_needs, "the column " + field.name);
  std::string text = fmt::format("{} {}{}", identifier(field.name), field.type,
                                 unless_empty(" COLLATE ", field.collation));
  if (!field.generated.empty()) {
    script.supply(field.expression_needs, "the column " + field.name);
    text += fmt::format(" GENERATED ALWAYS AS ({}) {}", field.expression, field.generated);
  }
  return text;
}

/// Another table's default may have brought it along already.
TableName sequence_name(Script& script, const Target& target, const Field& field) {
  TableName name = relocated(field.sequence->name, target);
  const auto existing = script.site().relations.find(name);
  const bool adopts = existing != script.site().relations.end() && existing->second == 0 &&
                      target.source() == target.name && field.identity.empty();
  name.name = adopts ? name.name : script.reserve(name, target);
  return name;
}

/// The server quotes a name in an expression only where it must.
std::string with_sequence(std::string expression, const std::string& from, const TableName& to) {
  const std::string old_name = literal(from) + "::regclass";
  if (const std::size_t at = expression.find(old_name); at != std::string::npos) {
    expression.replace(at, old_name.size(), literal(sql(to)) + "::regclass");
  }
  return expression;
}

void set_default(Script& script, const Target& target, const Field& field) {
  std::string expression = field.generated.empty() ? field.expression : "";
  if (field.sequence && field.identity.empty()) {
    const TableName name = sequence_name(script, target, field);
    script.supply_schema(name.schema);
    script.add({.doing = "create the sequence " + name.full(),
                .sql = fmt::format("CREATE SEQUENCE IF NOT EXISTS {0} AS {1} {2};"
                                   "ALTER SEQUENCE {0} OWNED BY {3}",
                                   sql(name), field.sequence->type, field.sequence->options,
                                   column_sql(target, field))});
    expression = with_sequence(expression, field.sequence->sql, name);
  }
  const std::string what =
      fmt::format("the default of {}.{}", target.table->full_name(), field.name);
  if (!expression.empty() && script.supply(field.expression_needs, what)) {
    script.alter(target.name,
                 fmt::format("ALTER {} SET DEFAULT {}", identifier(field.name), expression));
  }
}

void set_identity(Script& script, const Target& target, const Field& field) {
  if (!field.identity.empty() && field.sequence) {
    script.alter(target.name,
                 fmt::format("ALTER {} ADD GENERATED {} AS IDENTITY (SEQUENCE NAME {} {})",
                             identifier(field.name), field.identity,
                             sql(sequence_name(script, target, field)), field.sequence->options));
  }
}

void furnish(Script& script, const Target& target, const Field& field) {
  set_default(script, target, field);
  script.alter(target.name, field.settings);
  script.comment("COLUMN " + column_sql(target, field), field.comment);
}

void add_partitions(Script& script, const Target& target) {
  if (target.standing && target.standing->kind != 'p') {
    return;
  }
  for (const Structure::Partition& partition : target.blueprint.partitions) {
    const TableName name = relocated(partition.name, target);
    if (target.standing && target.standing->partitions.contains(name)) {
      continue;
    }
    script.supply_schema(name.schema);
    script.add({.doing = "create the partition " + name.full(),
                .sql = fmt::format("CREATE TABLE {} PARTITION OF {} {}{}", sql(name),
                                   sql(relocated(partition.parent, target)), partition.bound,
                                   unless_empty(" PARTITION BY ", partition.partition_key))});
    script.alter(name, partition.settings);
  }
}

/// The rows that are there get what the source gave its own, where it still knows that.
void add_column(Script& script, const Target& target, const Field& field) {
  std::string first = field.first_value ? literal(*field.first_value) : "";
  if (target.was_filled(field) && is_constant(field) &&
      script.supply(field.expression_needs, field.name)) {
    first = field.expression;
  }
  script.alter(target.name, fmt::format("ADD {}{}{}", declaration(script, field),
                                        unless_empty(" DEFAULT ", first),
                                        field.not_null && !first.empty() ? " NOT NULL" : ""));
  if (!first.empty()) {
    script.alter(target.name, fmt::format("ALTER {} DROP DEFAULT", identifier(field.name)));
  }
  furnish(script, target, field);
}

/// Returns the names that are free afterwards.
Names rename_columns(Script& script, const Target& target) {
  Names freed;
  for (const Field& field : target.blueprint.fields) {
    const TargetColumn* const former = target.under_former_name(field);
    if (former != nullptr && target.carries(field.name)) {
      script.alter(target.name, fmt::format("RENAME {} TO {}", identifier(former->name),
                                            identifier(field.name)));
      freed.push_back(former->name);
    }
  }
  return freed;
}

void widen(Script& script, const Target& target, const Field& field, const TargetColumn& column) {
  const bool follows_source = target.memory && target.memory->columns.contains(column.name) &&
                              target.memory->columns.at(column.name).type == column.type;
  if ((target.own || follows_source) && field.number != 0 && widens(column.type, field.type)) {
    script.alter(target.name, fmt::format("ALTER {} TYPE {}{}", identifier(field.name), field.type,
                                          unless_empty(" COLLATE ", field.collation)));
  }
}

void allow_nulls(Script& script, const Target& target) {
  std::map<std::string, bool> nullable;
  for (const Column& column : target.table->columns) {
    if (const TargetColumn* const it = target.column_for(column.name)) {
      const bool in_key =
          std::ranges::count(target.table->key, &column - target.table->columns.data()) > 0;
      nullable[it->name] = column.nullable && !in_key;
    }
  }
  for (const TargetColumn& column : target.standing->columns) {
    const bool from_source = target.blueprint.find(column.name) != nullptr ||
                             (target.memory && target.memory->columns.contains(column.name));
    const auto carried = nullable.find(column.name);
    const bool gets_nulls = carried == nullable.end()
                                ? column.needs_a_value() && from_source && column.name != op_column
                                : column.not_null && carried->second && target.own;
    if (gets_nulls && !column.identity) {
      script.alter(target.name, fmt::format("ALTER {} DROP NOT NULL", identifier(column.name)));
    }
  }
}

void settle_column(Script& script, const Target& target, const Field& field,
                   const TargetColumn& column, const Settings& settings) {
  const std::string name = identifier(field.name);
  if (field.not_null && !column.not_null) {
    script.alter(target.name, fmt::format("ALTER {} SET NOT NULL", name),
                 fmt::format("The source filled this column without logging the rows. To copy "
                             "them again, set `if_not_empty: truncate` and run {}.",
                             settings.reset_command(target.table->full_name())));
  }
  if (!column.identity && column.expression.empty()) {
    set_identity(script, target, field);
  }
  if (field.sequence && !column.sequence.empty()) {
    script.add({.doing = "alter the sequence " + column.sequence,
                .sql = fmt::format("ALTER SEQUENCE {} AS {} {}", column.sequence,
                                   field.sequence->type, field.sequence->options)});
  }
  if (field.sequence || column.generated || field.expression == column.expression) {
    return;
  }
  if (field.expression.empty()) {
    script.alter(target.name, fmt::format("ALTER {} DROP DEFAULT", name));
  } else {
    set_default(script, target, field);
  }
}

/// `value` is SQL. A sequence that counts down is moved on downwards.
void advance(Script& script, const std::string& sequence, const std::string& value, bool taken) {
  script.add({.doing = "set the sequence " + sequence,
              .sql = fmt::format(
                  "SELECT setval(seqrelid, value, {2}) FROM {0}, pg_sequence, (SELECT {1} value) v "
                  "WHERE seqrelid = {3}::regclass AND (sign(value::numeric - last_value) = "
                  "sign(seqincrement) OR value = last_value AND NOT is_called)",
                  sequence, value, taken, literal(sequence)),
              .excused = {insufficient_privilege}});
}

const Structure::Sequence* sequence_of(const Field& field) {
  for (const auto& need : field.expression_needs) {
    if (need->sequence) {
      return &*need->sequence;
    }
  }
  return field.sequence ? &*field.sequence : nullptr;
}

}  // namespace

void create_table(Script& script, const Target& target) {
  const Structure& blueprint = target.blueprint;
  script.supply_schema(target.name.schema);
  script.supply(blueprint.partition_key_needs, "the partitioning");
  const std::string columns = joined(blueprint.fields, ", ", [&](const Field& field) {
    return declaration(script, field) + (field.not_null ? " NOT NULL" : "");
  });
  script.add({.doing = "create the table " + target.name.full(),
              .sql = fmt::format("CREATE TABLE {} ({}){}", sql(target.name), columns,
                                 unless_empty(" PARTITION BY ", blueprint.partition_key))});
  for (const Field& field : blueprint.fields) {
    furnish(script, target, field);
    set_identity(script, target, field);
  }
  script.alter(target.name, blueprint.settings);
  script.comment("TABLE " + sql(target.name), blueprint.comment);
  add_partitions(script, target);
}

void add_labels(Script& script) {
  std::set<std::string> seen;
  const auto add = [&](const Structure::Need& need) {
    const Names& present = script.site().stock.at(need.description()).labels;
    if (present.empty() || !seen.insert(need.name).second) {
      return;
    }
    std::string place = "BEFORE " + literal(present.front());
    for (const std::string& label : need.labels) {
      if (!among(present, label)) {
        script.add({.doing = fmt::format("add the label '{}' to {}", label, need.name),
                    .sql = fmt::format("ALTER TYPE {} ADD VALUE IF NOT EXISTS {} {}", need.name,
                                       literal(label), place)});
      }
      place = "AFTER " + literal(label);
    }
  };
  for (const Target& target : script.site().targets) {
    if (target.own || !target.begins) {
      for_each_need({.fields = target.blueprint.fields}, add);
    }
  }
}

void evolve(Script& script, const Target& target, const Settings& settings) {
  allow_nulls(script, target);
  const Names freed = settings.has_changes ? rename_columns(script, target) : Names();
  for (const Field& field : target.blueprint.fields) {
    if (!target.carries(field.name)) {
      continue;
    }
    const TargetColumn* column = target.under_former_name(field);
    if (column == nullptr || !among(freed, column->name)) {
      column = among(freed, field.name) ? nullptr : target.column_for(field.name);
    }
    if (column == nullptr) {
      add_column(script, target, field);
    } else {
      widen(script, target, field, *column);
    }
  }
  if (target.own) {
    add_partitions(script, target);
  }
}

void settle_columns(Script& script, const Target& target, const Settings& settings) {
  const Structure& source = *target.table->structure;
  for (const TargetColumn& column : target.standing->columns) {
    const bool dropped = target.memory && target.memory->columns.contains(column.name) &&
                         source.find(column.name) == nullptr;
    const bool renamed = std::ranges::any_of(
        source.fields, [&](const Field& it) { return target.under_former_name(it) == &column; });
    if (dropped && !renamed) {
      script.alter(target.name, "DROP " + identifier(column.name));
    }
  }
  for (const Field& field : source.fields) {
    if (const TargetColumn* const column = target.standing->find(field.name)) {
      widen(script, target, field, *column);
      settle_column(script, target, field, *column, settings);
    } else if (const TargetColumn* const former = target.under_former_name(field)) {
      script.alter(target.name, fmt::format("RENAME {} TO {}", identifier(former->name),
                                            identifier(field.name)));
    } else if (script.supply(field.type_needs, "the column " + field.name)) {
      add_column(script, target, field);
    }
  }
  add_partitions(script, target);
}

void analyze(Script& script, const Target& target, const Settings& settings) {
  if ((!target.memory || !target.memory->indexed) &&
      (settings.has_changes || target.standing->kind == 'p')) {
    script.add({.doing = "analyze " + target.name.full(), .sql = "ANALYZE " + sql(target.name)});
  }
}

void advance_sequences(Script& script, const Target& target, const Settings& settings) {
  const bool keeps_rows =
      settings.if_not_empty == IfNotEmpty::append || settings.if_not_empty == IfNotEmpty::upsert;
  for (const Field& field : target.blueprint.fields) {
    const Structure::Sequence* const sequence = sequence_of(field);
    const TargetColumn* const column = target.standing->find(field.name);
    if (sequence == nullptr || column == nullptr || column->sequence.empty()) {
      continue;
    }
    if (sequence->last) {
      advance(script, column->sequence, fmt::format("'{}'::int8", *sequence->last),
              sequence->last_is_taken);
    }
    if ((keeps_rows || !sequence->last) && widens(column->base_type, "numeric")) {
      advance(
          script, column->sequence,
          fmt::format("(SELECT max({})::int8 FROM {})", identifier(field.name), sql(target.name)),
          true);
    }
  }
}

void bring_neighbours(Script& script, const Target& target) {
  const bool mirrors = std::ranges::any_of(
      script.site().targets, [](const Target& it) { return it.own && it.source() == it.name; });
  for (const auto& need : target.blueprint.neighbours) {
    if (!mirrors && !script.site().stock.at(need->description()).present) {
      script.leave(need->description());
    } else if (script.supply({need}, need->description()) && need->sequence &&
               need->sequence->last) {
      advance(script, need->name, fmt::format("'{}'::int8", *need->sequence->last),
              need->sequence->last_is_taken);
    }
  }
}

}  // namespace sinkd::postgres::into
