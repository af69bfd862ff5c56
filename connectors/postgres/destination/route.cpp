#include "connectors/postgres/destination/route.hpp"

#include "connectors/formats/stand_ins.hpp"
#include "connectors/postgres/destination/sql.hpp"

namespace sinkd::postgres::into {
namespace {

constexpr auto ties_query = R"(
  SELECT coalesce(pg_partition_root(conrelid)::oid, conrelid),
         coalesce(pg_partition_root(confrelid)::oid, confrelid), conrelid, confrelid
  FROM pg_constraint WHERE contype = 'f' OR condeferrable AND contype IN ('p', 'u', 'x'))";

std::optional<std::string> stand_in_for(const Column& column) {
  const std::string text(formats::unavailable);
  if (column.type == Type::text || (column.type == Type::bytes && !column.array)) {
    return column.array ? '{' + text + '}' : text;
  }
  if (column.type == Type::json && !column.array) {
    return '"' + text + '"';
  }
  return std::nullopt;
}

}  // namespace

Route Route::of(const Target& target, const Settings& settings) {
  const Table& table = *target.table;
  const Standing& standing = *target.standing;
  Route route{.table = target.table,
              .name = target.name,
              .oid = standing.oid,
              .partitioned = standing.kind == 'p',
              .own = target.own,
              .repeats_a_trigger = target.repeats_a_trigger(),
              .way = settings.way_of(table),
              .marks_operations = settings.marks_operations(),
              .repairs_text = settings.from_files,
              .copies_replace = settings.if_not_empty == IfNotEmpty::upsert,
              .same_types = true};
  const bool sends_values_as_they_are = !route.marks_operations && !route.repairs_text;
  std::set<std::string> key;
  for (std::size_t cell = 0; cell < table.columns.size(); ++cell) {
    const Column& source = table.columns[cell];
    const TargetColumn* const column = target.column_for(source.name);
    const bool in_key = std::ranges::count(table.key, cell) > 0;
    if (column == nullptr || (column->generated && !in_key)) {
      continue;
    }
    route.lanes.push_back(
        {.cell = cell,
         .column = *column,
         .in_key = in_key,
         .stand_in = stand_in_for(source),
         .binary = sends_values_as_they_are ? binary_form(source, column->base_type) : nullptr});
    if (in_key) {
      key.insert(column->name);
    }
    const Structure::Field* const field = target.blueprint.find(source.name);
    route.same_types =
        route.same_types && (field == nullptr || field->number == 0 || field->type == column->type);
  }
  route.unique = std::ranges::count(standing.unique_keys, key) > 0;
  for (const TargetColumn& column : standing.columns) {
    if (!column.generated) {
      route.stored_columns.push_back(column.name);
    }
  }
  return route;
}

Fold Route::fold(const Batch& batch, bool careful) const {
  Fold::Rules rules{.way = way, .copies_replace = copies_replace, .careful = careful || !unique};
  for (const Lane& lane : lanes) {
    if (lane.in_key || way == Way::counted) {
      rules.identity.push_back(lane.cell);
    }
  }
  return {batch, *table, std::move(rules)};
}

std::string Route::own_rows() const {
  return (partitioned ? "" : "ONLY ") + sql(name);
}

Result<std::map<Oid, Ties>> Ties::read(Session& session, const std::set<Oid>& tables, Call& call) {
  Result<Answers> rows = session.ask("look for foreign keys", ties_query, call);
  if (!rows) {
    return fail(rows.error());
  }
  std::map<Oid, Ties> ties;
  for (const Oid table : tables) {
    ties[table] = {};
  }
  for (Answer& row : *rows) {
    const std::pair roots{row.oid(), row.oid()};
    const std::pair ends{row.oid(), row.oid()};
    const Oid from = tables.contains(ends.first) ? ends.first : roots.first;
    const Oid to = tables.contains(ends.second) ? ends.second : roots.second;
    if (tables.contains(to)) {
      ties[to].referrers.insert(from);
    }
    if (tables.contains(from) && (to == 0 || tables.contains(to))) {
      ties[from].tied = ties[to == 0 ? from : to].tied = true;
    }
  }
  return ties;
}

}  // namespace sinkd::postgres::into
