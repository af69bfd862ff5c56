#include "connectors/postgres/destination/orphans.hpp"

#include "connectors/postgres/destination/route.hpp"
#include "connectors/postgres/destination/sql.hpp"
#include "connectors/postgres/errors.hpp"

namespace sinkd::postgres::into {
namespace {

/// For each foreign key from or to these tables, a query for a row that breaks it.
constexpr auto searches_query = R"(
  SELECT conname, conrelid::regclass, format(
    'SELECT ROW(%1$s)::text FROM %2$s %3$s c WHERE ROW(%1$s) IS NOT NULL
     AND NOT EXISTS (SELECT FROM %4$s p WHERE %5$s) LIMIT 1',
    string_agg(format('c.%I', a.attname), ', '), CASE r.relkind WHEN 'r' THEN 'ONLY' END,
    conrelid::regclass, confrelid::regclass,
    string_agg(format('p.%I%s OPERATOR(%s.%s) c.%I', b.attname,
                      ' COLLATE ' || nullif(b.attcollation, 0)::regcollation,
                      oprnamespace::regnamespace, oprname, a.attname),
               ' AND '))
  FROM pg_constraint k JOIN pg_class r ON r.oid = conrelid
  CROSS JOIN unnest(conkey, confkey, conpfeqop) pair(child, parent, operator)
  JOIN pg_attribute a ON (a.attrelid, a.attnum) = (conrelid, child)
  JOIN pg_attribute b ON (b.attrelid, b.attnum) = (confrelid, parent)
  JOIN pg_operator o ON o.oid = operator
  WHERE contype = 'f' AND convalidated AND conparentid = 0
    AND ARRAY[conrelid, confrelid] && '{{{}}}' AND conrelid <> ALL ('{{{}}}')
    AND has_table_privilege(conrelid, 'SELECT') AND has_table_privilege(confrelid, 'SELECT')
  GROUP BY conname, conrelid, confrelid, r.relkind)";

}  // namespace

Result<> look_for_orphans(Session& session, const Site& site, Call& call) {
  std::set<Oid> tables;
  std::set<Oid> own;
  for (const Target& target : site.targets) {
    tables.insert(target.standing->oid);
    own.insert(target.own ? target.standing->oid : 0);
  }
  const Result<std::map<Oid, Ties>> ties = Ties::read(session, tables, call);
  if (!ties) {
    return fail(ties.error());
  }
  for (const Target& target : site.targets) {
    if (!site.may_bypass || !(ties->at(target.standing->oid).tied || target.repeats_a_trigger())) {
      tables.erase(target.standing->oid);
    }
  }
  Result<Answers> searches =
      session.ask("look for foreign keys",
                  fmt::format(searches_query, joined(tables, ","), joined(own, ",")), call);
  if (!searches) {
    return fail(searches.error());
  }
  for (Answer& search : *searches) {
    const std::string key = search.text();
    const std::string table = search.text();
    call.moved("testing foreign keys");
    Result<Answers> orphans = session.ask("test the foreign key " + key, search.text(), call);
    if (!orphans) {
      return fail(orphans.error());
    }
    if (!orphans->empty()) {
      return fail(lasting_error(
          fmt::format("a row of {} with {} violates foreign key constraint {}", table,
                      orphans->front().text(), key),
          {"Mend such rows in the target, or drop the constraint, and start the stream again."}));
    }
  }
  return {};
}

}  // namespace sinkd::postgres::into
