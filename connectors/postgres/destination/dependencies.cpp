#include "connectors/postgres/destination/dependencies.hpp"

#include <ranges>

#include "connectors/postgres/destination/sql.hpp"

namespace sinkd::postgres::into {
namespace {

constexpr auto reading_dependencies = "read what the tables depend on";

constexpr auto nodes_sql = R"(
  WITH node AS (SELECT id, split_part(id, '/', 1)::oid class, split_part(id, '/', 2)::oid oid,
                       split_part(id, '/', 3)::int sub FROM unnest({}) id))";

/// A constraint includes its index, a domain its checks, and a composite type its fields.
constexpr auto references_query = R"(,
  member AS (
    SELECT id, class, oid, sub FROM node
    UNION ALL SELECT id, 'pg_class'::regclass, conindid, 0 FROM node n JOIN pg_constraint c
      ON (c.tableoid, c.oid) = (n.class, n.oid) AND contype IN ('p', 'u', 'x')
    UNION ALL SELECT id, c.tableoid, c.oid, 0 FROM node n JOIN pg_constraint c
      ON n.class = 'pg_type'::regclass AND contypid = n.oid
    UNION ALL SELECT id, 'pg_class'::regclass, typrelid, NULL FROM node n JOIN pg_type t
      ON (t.tableoid, t.oid) = (n.class, n.oid) AND typrelid <> 0)
  SELECT DISTINCT id, refclassid || '/' || refobjid || '/0', refobjid, a.attname
  FROM member m JOIN pg_depend d
    ON (classid, objid) = (m.class, m.oid) AND objsubid = coalesce(sub, objsubid)
  LEFT JOIN pg_attribute a ON refobjsubid > 0 AND (attrelid, attnum) = (refobjid, refobjsubid)
  WHERE refobjsubid > 0 OR CASE refclassid::regclass::text
    WHEN 'pg_class' THEN deptype = 'n' AND EXISTS (SELECT FROM pg_sequence WHERE seqrelid = refobjid)
    WHEN 'pg_type' THEN deptype IN ('n', 'i') AND refobjid::text <> split_part(id, '/', 2)
    WHEN 'pg_namespace' THEN false ELSE deptype = 'n' END)";

/// An array type and a multirange come with the type that they are built on.
constexpr auto objects_query = R"sql(
  SELECT n.id, t.typtype = 'm' OR t.oid = (SELECT typarray FROM pg_type WHERE oid = t.typelem),
    o.type, o.identity, coalesce(xs.nspname, s.nspname),
    CASE WHEN named.prefix IS NOT NULL
      THEN format('EXISTS (SELECT FROM %s JOIN pg_namespace n ON n.oid = %2$snamespace
                           WHERE nspname = %3$L AND %2$sname = %4$L)',
                  n.class::regclass, named.prefix, s.nspname, named.name)
      ELSE format('EXISTS (SELECT FROM %s WHERE (oid < 16384) = %L
                           AND (pg_identify_object(tableoid, oid, 0)).identity = %L)',
                  n.class::regclass, n.oid < 16384, o.identity) END,
    CASE
      WHEN x.oid IS NOT NULL
        THEN format('CREATE EXTENSION IF NOT EXISTS %I SCHEMA %I CASCADE', x.extname, xs.nspname)
      WHEN t.typtype = 'e' THEN format('CREATE TYPE %s AS ENUM (%s)', o.identity, (
        SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder)
        FROM pg_enum WHERE enumtypid = t.oid))
      WHEN t.typtype = 'd' THEN concat(
        'CREATE DOMAIN ', o.identity, ' AS ', format_type(t.typbasetype, t.typtypmod),
        (SELECT ' COLLATE ' || t.typcollation::regcollation FROM pg_type
         WHERE oid = t.typbasetype AND typcollation <> t.typcollation),
        ' DEFAULT ' || pg_get_expr(t.typdefaultbin, 0), CASE WHEN t.typnotnull THEN ' NOT NULL' END,
        (SELECT string_agg(format(' CONSTRAINT %I %s', conname, pg_get_constraintdef(oid)), '')
         FROM pg_constraint WHERE contypid = t.oid AND contype = 'c' AND convalidated))
      WHEN t.typtype = 'c' AND (SELECT relkind FROM pg_class WHERE oid = t.typrelid) = 'c'
        THEN format('CREATE TYPE %s AS (%s)', o.identity, (
        SELECT string_agg(concat(quote_ident(attname), ' ', format_type(atttypid, atttypmod),
                                 ' COLLATE ' || nullif(attcollation, typcollation)::regcollation),
                          ', ' ORDER BY attnum)
        FROM pg_attribute JOIN pg_type ON oid = atttypid WHERE attrelid = t.typrelid))
      WHEN t.typtype = 'r' THEN (
        SELECT concat('CREATE TYPE ', o.identity, ' AS RANGE (subtype = ', rngsubtype::regtype,
                      ', multirange_type_name = ', rngmultitypid::regtype,
                      ', collation = ' || nullif(rngcollation, 0)::regcollation,
                      ', subtype_diff = ' || nullif(rngsubdiff, 0)::regproc, ')')
        FROM pg_range WHERE rngtypid = t.oid AND rngcanonical = 0)
      WHEN s.nspname <> 'pg_catalog' AND l.oid IS NOT NULL THEN (
        SELECT format('CREATE COLLATION %s (provider = %s, deterministic = %L, %s)', o.identity,
          CASE l.collprovider WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' ELSE 'libc' END,
          l.collisdeterministic::text,
          CASE l.collprovider
            WHEN 'c' THEN format('lc_collate = %L, lc_ctype = %L', l.collcollate, l.collctype)
            ELSE concat('locale = ', quote_literal(coalesce(j ->> 'colllocale', j ->> 'colliculocale',
                                                            j ->> 'collcollate')),
                        ', rules = ' || quote_literal(j ->> 'collicurules')) END)
        FROM to_jsonb(l) j) END,
    x.extname, e.enumlabel
  FROM node n CROSS JOIN pg_identify_object(n.class, n.oid, 0) o
  LEFT JOIN pg_type t ON (t.tableoid, t.oid) = (n.class, n.oid)
  LEFT JOIN pg_collation l ON (l.tableoid, l.oid) = (n.class, n.oid)
  LEFT JOIN pg_class r ON (r.tableoid, r.oid) = (n.class, n.oid)
  LEFT JOIN LATERAL (VALUES ('typ', t.typname), ('coll', l.collname), ('rel', r.relname))
    named(prefix, name) ON named.name IS NOT NULL
  LEFT JOIN pg_namespace s ON quote_ident(s.nspname) = o.schema
  LEFT JOIN pg_depend d ON (d.classid, d.objid, d.deptype) = (n.class, n.oid, 'e')
  LEFT JOIN pg_extension x ON x.oid = d.refobjid
  LEFT JOIN pg_namespace xs ON xs.oid = x.extnamespace
  LEFT JOIN pg_enum e ON e.enumtypid = t.oid
  WHERE o.identity IS NOT NULL ORDER BY n.id, e.enumsortorder)sql";

constexpr auto sequences_query = R"(
  SELECT n.id, has_sequence_privilege(c.oid, 'SELECT') AND has_schema_privilege(s.oid, 'USAGE'),
    s.nspname, c.relname, seqtypid::regtype,
    format('INCREMENT %s MINVALUE %s MAXVALUE %s START %s CACHE %s %sCYCLE', seqincrement, seqmin,
           seqmax, seqstart, seqcache, CASE WHEN NOT seqcycle THEN 'NO ' END),
    CASE WHEN has_sequence_privilege(c.oid, 'USAGE') THEN pg_sequence_last_value(c.oid) END
  FROM node n JOIN pg_class c ON (c.tableoid, c.oid) = (n.class, n.oid)
  JOIN pg_sequence ON seqrelid = c.oid JOIN pg_namespace s ON s.oid = c.relnamespace)";

Result<Answers> ask_about(Session& session, const Names& ids, const char* query, Call& call) {
  return ids.empty() ? Answers()
                     : session.ask(reading_dependencies,
                                   fmt::format(nodes_sql, text_array(ids)) + query, call);
}

template <typename Map>
auto values_at(const Map& map, const std::string& key) {
  const auto [first, last] = map.equal_range(key);
  return std::ranges::subrange(first, last) | std::views::values;
}

}  // namespace

Result<Dependencies> Dependencies::read(Session& session, const Names& users, const Names& objects,
                                        Call& call) {
  Dependencies found;
  Result<Names> unknown = found.follow(session, users, call);
  if (unknown) {
    std::ranges::copy(objects, std::back_inserter(*unknown));
  }
  while (unknown && !unknown->empty()) {
    const Result<Names> brought = found.describe(session, *unknown, call);
    unknown = brought ? found.follow(session, *brought, call) : brought;
  }
  if (!unknown) {
    return fail(unknown.error());
  }
  for (const auto& [id, need] : found.objects_) {
    need->needs = found.needs_of(id);
  }
  return found;
}

Result<Names> Dependencies::follow(Session& session, const Names& ids, Call& call) {
  Result<Answers> rows = ask_about(session, ids, references_query, call);
  if (!rows) {
    return fail(rows.error());
  }
  Names unknown;
  for (Answer& row : *rows) {
    const std::string user = row.text();
    const std::string used = row.text();
    if (const ColumnUse column{.table = row.oid(), .name = row.text()}; !column.name.empty()) {
      columns_.emplace(user, column);
      continue;
    }
    references_.emplace(user, used);
    if (!objects_.contains(used)) {
      unknown.push_back(used);
    }
  }
  return unknown;
}

Result<Names> Dependencies::describe(Session& session, const Names& ids, Call& call) {
  const std::set distinct(ids.begin(), ids.end());
  Result<Answers> rows =
      ask_about(session, {distinct.begin(), distinct.end()}, objects_query, call);
  if (!rows) {
    return fail(rows.error());
  }
  Names brought;
  for (Answer& row : *rows) {
    const std::string id = row.text();
    const bool implied = row.flag();
    const Structure::Need need{.kind = row.text(),
                               .name = row.text(),
                               .schema = row.text(),
                               .presence = row.text(),
                               .creation = row.text(),
                               .extension = row.text()};
    const auto [entry, is_new] = objects_.emplace(id, std::make_shared<Structure::Need>(need));
    if (std::optional<std::string> label = row.nullable_text()) {
      entry->second->labels.push_back(std::move(*label));
    }
    if (implied) {
      implied_.insert(id);
    }
    if (is_new && (implied || (!need.creation.empty() && need.extension.empty()))) {
      brought.push_back(id);
    }
  }
  const Result<> counted = read_sequences(session, ids, call);
  return counted ? Result<Names>(brought) : fail(counted.error());
}

Result<> Dependencies::read_sequences(Session& session, const Names& ids, Call& call) {
  Result<Answers> rows = ask_about(session, ids, sequences_query, call);
  if (!rows) {
    return fail(rows.error());
  }
  Names reads;
  for (Answer& row : *rows) {
    const std::string id = row.text();
    const bool readable = row.flag();
    Structure::Need& need = *objects_.at(id);
    need.sequence = {.name = {.schema = row.text(), .name = row.text()},
                     .sql = need.name,
                     .type = row.text(),
                     .options = row.text(),
                     .last = parse_number<std::int64_t>(row.text()),
                     .last_is_taken = true};
    need.creation = fmt::format("CREATE SEQUENCE IF NOT EXISTS {} AS {} {}", need.name,
                                need.sequence->type, need.sequence->options);
    if (readable) {
      reads.push_back(fmt::format("SELECT '{}', last_value, is_called FROM {}", id, need.name));
    }
  }
  rows = reads.empty() ? Answers()
                       : session.ask(reading_dependencies, joined(reads, " UNION ALL "), call);
  if (!rows) {
    return fail(rows.error());
  }
  for (Answer& row : *rows) {
    Structure::Sequence& sequence = *objects_.at(row.text())->sequence;
    sequence.last = row.number<std::int64_t>();
    sequence.last_is_taken = row.flag();
  }
  return {};
}

Structure::Needs Dependencies::object(const std::string& id) const {
  if (implied_.contains(id)) {
    return needs_of(id);
  }
  return objects_.contains(id) ? Structure::Needs{objects_.at(id)} : Structure::Needs();
}

Structure::Needs Dependencies::needs_of(const std::string& id) const {
  Structure::Needs needs;
  for (const std::string& used : values_at(references_, id)) {
    std::ranges::copy(object(used), std::back_inserter(needs));
  }
  return needs;
}

std::vector<Dependencies::ColumnUse> Dependencies::columns_of(const std::string& id) const {
  const auto uses = values_at(columns_, id);
  return {uses.begin(), uses.end()};
}

}  // namespace sinkd::postgres::into
