#include "connectors/postgres/destination/site.hpp"

#include "connectors/postgres/destination/blueprint.hpp"
#include "connectors/postgres/destination/sql.hpp"

namespace sinkd::postgres::into {
namespace {

constexpr auto looking_at_targets = "look at the target tables";

constexpr auto role_query = R"(
  SELECT current_user, current_database(), {}, {},
         has_database_privilege(current_database(), 'CREATE'))";

constexpr auto schemas_query = R"(
  SELECT nspname, CASE WHEN has_schema_privilege(oid, name) THEN name END
  FROM pg_namespace, unnest(ARRAY['USAGE', 'CREATE']) name)";

constexpr auto relations_query = R"(
  SELECT nspname, relname, CASE WHEN relkind <> 'S' THEN c.oid ELSE (
    SELECT min(refobjid) FROM pg_depend
    WHERE (classid, objid, refclassid) = (c.tableoid, c.oid, c.tableoid)) END
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = ANY ({}))";

/// Each query that follows it has a target's place as its first column.
constexpr auto targets_sql = R"(
  WITH target AS (
    SELECT place - 1 place, c.tableoid, c.*
    FROM unnest({}, {}) WITH ORDINALITY wanted(schema, name, place)
    JOIN pg_namespace n ON nspname = schema::name
    JOIN pg_class c ON relnamespace = n.oid AND relname = name::name))";

constexpr auto tables_query = R"(
  SELECT place, oid, relkind, EXISTS (SELECT FROM pg_index WHERE indrelid = t.oid AND indisprimary),
         row_security_active(oid), CASE WHEN has_table_privilege(oid, name) THEN name END
  FROM target t, unnest(ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE', 'TRUNCATE']) name)";

constexpr auto columns_query = R"(
  SELECT place, attname, format_type(atttypid, atttypmod), format_type(base.oid, -1),
    coalesce((SELECT format('OPERATOR(%s.=)', oprnamespace::regnamespace) FROM pg_operator
              WHERE (oprname, oprleft, oprright) = ('=', base.oid, base.oid) ORDER BY oid LIMIT 1), '='),
    attnotnull, attgenerated <> '', attidentity <> '', attidentity = 'a', pg_get_expr(adbin, adrelid),
    coalesce(
      (SELECT min(refobjid) FROM pg_depend JOIN pg_sequence ON seqrelid = refobjid
       WHERE (classid, objid) = (d.tableoid, d.oid)),
      (SELECT min(objid) FROM pg_depend JOIN pg_sequence ON seqrelid = objid
       WHERE (refclassid, refobjid, refobjsubid) = (t.tableoid, t.oid, attnum)))::regclass
  FROM target t JOIN pg_attribute ON attrelid = t.oid AND attnum > 0 AND NOT attisdropped
  LEFT JOIN pg_attrdef d ON (adrelid, adnum) = (attrelid, attnum), LATERAL (
    WITH RECURSIVE chain AS (
      SELECT oid, typbasetype FROM pg_type WHERE oid = atttypid
      UNION ALL SELECT y.oid, y.typbasetype FROM chain JOIN pg_type y ON y.oid = chain.typbasetype)
    SELECT oid FROM chain WHERE typbasetype = 0) base
  ORDER BY place, attnum)";

constexpr auto keys_query = R"(
  SELECT place, k.rank = 1, attname FROM target t JOIN pg_index ON indrelid = t.oid
  CROSS JOIN unnest(indkey) WITH ORDINALITY k(number, rank)
  JOIN pg_attribute ON (attrelid, attnum) = (indrelid, k.number)
  WHERE indisunique AND indimmediate AND indisvalid AND indpred IS NULL AND indexprs IS NULL
    AND k.rank <= indnkeyatts ORDER BY place, indexrelid, k.rank)";

constexpr auto parts_query = R"(
  SELECT place, nspname, c.relname, c.oid <> t.oid, part.name FROM target t
  JOIN pg_class c ON c.oid = ANY (t.oid || ARRAY(SELECT relid::oid FROM pg_partition_tree(t.oid)))
  JOIN pg_namespace n ON n.oid = c.relnamespace LEFT JOIN LATERAL (
    SELECT conname FROM pg_constraint WHERE conrelid = c.oid
    UNION SELECT relname FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = c.oid
  ) part(name) ON true)";

constexpr auto triggers_query = R"(
  SELECT place, tgname FROM target t JOIN pg_trigger ON tgrelid = t.oid
  WHERE NOT tgisinternal AND tgenabled = 'O')";

constexpr auto stock_row = R"(
  ({}, {}, EXISTS (
     SELECT FROM pg_available_extensions e JOIN pg_available_extension_versions v
       ON (v.name, v.version) = (e.name, e.default_version)
     WHERE {} AND e.name = {} AND e.installed_version IS NULL
       AND (current_setting('is_superuser')::bool OR
            trusted AND has_database_privilege(current_database(), 'CREATE')))))";

constexpr auto labels_query = R"(
  SELECT 'type ' || enumtypid::regtype, enumlabel FROM pg_enum ORDER BY enumtypid, enumsortorder)";

void note_table(Standing& standing, Answer& row) {
  standing.oid = row.oid();
  standing.kind = row.letter();
  standing.has_primary_key = row.flag();
  standing.row_security = row.flag();
  standing.rights.push_back(row.text());
}

void note_column(Standing& standing, Answer& row) {
  standing.columns.push_back({.name = row.text(),
                              .type = row.text(),
                              .base_type = row.text(),
                              .equals = row.text(),
                              .not_null = row.flag(),
                              .generated = row.flag(),
                              .identity = row.flag(),
                              .always_identity = row.flag(),
                              .expression = row.text(),
                              .sequence = row.text()});
}

void note_key_column(Standing& standing, Answer& row) {
  if (row.flag()) {
    standing.unique_keys.emplace_back();
  }
  standing.unique_keys.back().insert(row.text());
}

void note_trigger(Standing& standing, Answer& row) {
  standing.triggers.push_back(row.text());
}

void note_part(Standing& standing, Answer& row) {
  const TableName table{.schema = row.text(), .name = row.text()};
  if (row.flag()) {
    standing.partitions.insert(table);
  }
  standing.parts.emplace(table, row.text());
}

class Inspection {
 public:
  Inspection(Site& site, Session& session, Call& call)
      : site_(site), session_(session), call_(call) {}

  Result<> read_database() {
    const auto* const may_bypass =
        session_.version() >= 15'0000 ? "has_parameter_privilege('session_replication_role', 'SET')"
                                      : "current_setting('is_superuser')::bool";
    Result<> read = each(fmt::format(role_query, database_id_sql, may_bypass), [&](Answer& row) {
      site_.user = row.text();
      site_.database = row.text();
      site_.database_id = row.text();
      site_.may_bypass = row.flag();
      site_.may_create_schemas = row.flag();
    });
    read = !read ? read : each(schemas_query, [&](Answer& row) {
      Names& rights = site_.schemas[row.text()];
      rights.push_back(row.text());
    });
    return !read ? read : each(fmt::format(relations_query, schemas()), [&](Answer& row) {
      const TableName name{.schema = row.text(), .name = row.text()};
      site_.relations[name] = row.oid();
    });
  }

  Result<> read_targets() {
    const std::string targets =
        fmt::format(targets_sql, schemas(),
                    text_array(site_.targets, [](const Target& it) { return it.name.name; }));
    Result<> read;
    for (const auto& step : {std::pair(tables_query, &note_table),
                             {columns_query, &note_column},
                             {keys_query, &note_key_column},
                             {triggers_query, &note_trigger},
                             {parts_query, &note_part}}) {
      read = !read ? read : each(targets + step.first, [&](Answer& row) {
        std::optional<Standing>& standing = site_.targets.at(row.number<std::size_t>()).standing;
        step.second(standing ? *standing : standing.emplace(Standing{}), row);
      });
    }
    return read;
  }

  Result<> read_stock() {
    Names rows;
    for (const Target& target : site_.targets) {
      for_each_need(target.blueprint, [&](const Structure::Need& need) {
        if (site_.stock.emplace(need.description(), Site::Stocked{}).second) {
          rows.push_back(fmt::format(stock_row, literal(need.description()), need.presence,
                                     !need.extension.empty(), literal(need.extension)));
        }
      });
    }
    if (rows.empty()) {
      return {};
    }
    const Result<> read = each("VALUES " + joined(rows), [&](Answer& row) {
      Site::Stocked& stocked = site_.stock[row.text()];
      stocked = {.present = row.flag(), .installable = row.flag()};
    });
    return !read ? read : each(labels_query, [&](Answer& row) {
      Names& labels = site_.stock[row.text()].labels;
      labels.push_back(row.text());
    });
  }

  Result<> look_for_rows(Target& target) {
    Standing& standing = *target.standing;
    const bool readable = among(standing.rights, "SELECT") &&
                          among(site_.schemas[target.name.schema], "USAGE") &&
                          !standing.row_security && (standing.kind == 'r' || standing.kind == 'p');
    return !readable ? Result<>()
                     : each(fmt::format("SELECT FROM {}{} LIMIT 1",
                                        standing.kind == 'r' ? "ONLY " : "", sql(target.name)),
                            [&](Answer& /*row*/) { standing.has_rows = true; });
  }

 private:
  [[nodiscard]] std::string schemas() const {
    return text_array(site_.targets, [](const Target& it) { return it.name.schema; });
  }

  Result<> each(const std::string& query, const std::function<void(Answer&)>& take) {
    call_.moved("looking at the target tables");
    Result<Answers> rows = session_.ask(looking_at_targets, query, call_);
    if (!rows) {
      return fail(rows.error());
    }
    std::ranges::for_each(*rows, take);
    return {};
  }

  Site& site_;
  Session& session_;
  Call& call_;
};

void visit_needs(const Structure::Needs& needs,
                 const std::function<void(const Structure::Need&)>& visit) {
  for (const auto& need : needs) {
    visit_needs(need->needs, visit);
    visit(*need);
  }
}

}  // namespace

void for_each_need(const Structure& structure,
                   const std::function<void(const Structure::Need&)>& visit) {
  for (const Structure::Field& field : structure.fields) {
    visit_needs(field.type_needs, visit);
    visit_needs(field.expression_needs, visit);
  }
  for (const Structure::Part& part : structure.parts) {
    visit_needs(part.needs, visit);
  }
  visit_needs(structure.partition_key_needs, visit);
  visit_needs(structure.neighbours, visit);
}

const TargetColumn* Target::column_for(const std::string& column) const {
  const TargetColumn* const found = standing->find(column);
  if (found != nullptr || !memory || !memory->columns.contains(column)) {
    return found;
  }
  const int number = memory->columns.at(column).number;
  const auto field = std::ranges::find(blueprint.fields, number, &Structure::Field::number);
  return number == 0 || field == blueprint.fields.end() ? nullptr : standing->find(field->name);
}

const TargetColumn* Target::under_former_name(const Structure::Field& field) const {
  if (!memory || field.number == 0 || standing->find(field.name) != nullptr) {
    return nullptr;
  }
  for (const auto& [former, column] : memory->columns) {
    if (column.number == field.number && standing->find(former) != nullptr) {
      return standing->find(former);
    }
  }
  return nullptr;
}

Result<Site> Site::inspect(Session& session, const Settings& settings, const Tables& tables,
                           const Progress& defined, const Progress& made, Call& call) {
  Site site{.memories = Memory::read(defined)};
  std::set<TableName> begun;
  for (const auto& [table, memory] : site.memories) {
    begun.insert(memory.target);
  }
  for (const TableRef& table : tables) {
    const auto memory = site.memories.find(table->full_name());
    const TableName name = settings.target_of(*table);
    site.targets.push_back(
        {.table = table,
         .name = name,
         .blueprint = blueprint_of(*table, settings),
         .memory = memory == site.memories.end() ? std::nullopt : std::optional(memory->second),
         .begins = !begun.contains(name)});
  }
  Inspection inspection(site, session, call);
  Result<> read = inspection.read_database();
  read = read ? inspection.read_targets() : read;
  read = read ? inspection.read_stock() : read;
  for (Target& target : site.targets) {
    target.own = !target.standing || made.contains(std::to_string(target.standing->oid));
    if (read && target.standing && target.begins) {
      read = inspection.look_for_rows(target);
    }
  }
  return read ? Result<Site>(std::move(site)) : fail(read.error());
}

bool Site::may_create_in(const std::string& schema) const {
  const auto rights = schemas.find(schema);
  return rights == schemas.end() ? may_create_schemas : among(rights->second, "CREATE");
}

const Structure::Need* Site::lacking(const Structure::Needs& needs) const {
  for (const auto& need : needs) {
    const Stocked& stocked = stock.at(need->description());
    if (stocked.present) {
      continue;
    }
    if (need->extension.empty() ? need->creation.empty() || !may_create_in(need->schema)
                                : !stocked.installable) {
      return need.get();
    }
    if (const Structure::Need* const deeper = lacking(need->needs)) {
      return deeper;
    }
  }
  return nullptr;
}

}  // namespace sinkd::postgres::into
