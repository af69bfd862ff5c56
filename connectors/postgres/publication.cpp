#include "connectors/postgres/publication.hpp"

#include <fmt/core.h>

#include "connectors/postgres/quoting.hpp"

namespace sinkd::postgres {
namespace {

constexpr auto reading_publication = "read the publication";

/// Through JSON, since only newer servers have some of the columns. The view
/// `pg_publication_tables` would wait for locks on the tables.
constexpr auto publication_query = R"(
  SELECT oid, xmin, pg_has_role(pubowner, 'USAGE'), puballtables,
         pubinsert AND pubupdate AND pubdelete AND pubtruncate, pubviaroot,
         to_jsonb(p) ->> 'pubgencols' = 's'
  FROM pg_publication p WHERE pubname = {})";

constexpr auto tables_query = R"(
  SELECT prrelid, oid, coalesce(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs') IS NOT NULL
  FROM pg_publication_rel r WHERE prpubid = {0})";

constexpr auto schemas_query = R"(
  UNION ALL SELECT pnnspid, oid, false FROM pg_publication_namespace WHERE pnpubid = {0})";

std::string own_membership(const Publication& publication, const Listing& table) {
  for (const Oid holder : {table.oid, table.schema_oid}) {
    if (const auto member = publication.members.find(holder); member != publication.members.end()) {
      return std::to_string(member->second.oid);
    }
  }
  return publication.all_tables ? "all" : "";
}

}  // namespace

Result<std::optional<Publication>> Publication::read(Session& session, const std::string& name,
                                                     Call& call) {
  Result<Answers> rows =
      session.ask(reading_publication, fmt::format(publication_query, literal(name)), call);
  if (!rows) {
    return fail(rows.error());
  }
  if (rows->empty()) {
    return std::nullopt;
  }
  Answer& found = rows->front();
  Publication publication{.name = name,
                          .oid = found.oid(),
                          .version = found.text(),
                          .owned = found.flag(),
                          .all_tables = found.flag(),
                          .all_operations = found.flag(),
                          .via_root = found.flag(),
                          .generated_columns = found.flag()};
  rows = session.ask(
      reading_publication,
      fmt::format(tables_query, publication.oid) +
          (session.version() >= 15'0000 ? fmt::format(schemas_query, publication.oid) : ""),
      call);
  if (!rows) {
    return fail(rows.error());
  }
  for (Answer& row : *rows) {
    const Oid holder = row.oid();
    publication.members[holder] = {.oid = row.oid(), .filtered = row.flag()};
  }
  return publication;
}

std::string Publication::membership(const TableFacts& table) const {
  std::string found = own_membership(*this, table);
  for (const Listing& ancestor : table.ancestors) {
    found = found.empty() ? own_membership(*this, ancestor) : found;
  }
  return found;
}

Errors Publication::problems() const {
  if (all_operations) {
    return {};
  }
  return {lasting_error(
      fmt::format("the publication '{}' leaves out some kinds of change", name),
      {fmt::format("Run: ALTER PUBLICATION {} SET (publish = 'insert, update, delete, truncate');",
                   identifier(name)),
       "The server never sends what it has left out so far."})};
}

Errors Publication::problems(const TableFacts& table) const {
  Errors errors;
  if (const auto member = members.find(table.oid);
      member != members.end() && member->second.filtered) {
    errors.push_back(lasting_error(
        fmt::format("the publication '{}' has a row filter or a column list for {}", name,
                    table.full_name()),
        {fmt::format("Run: ALTER PUBLICATION {} DROP TABLE ONLY {}; {};", identifier(name),
                     table.sql(), publishing_statement(name, table)),
         "To leave out columns, set `columns` or `exclude_columns`."}));
  }
  if (table.partitioned() && !via_root) {
    errors.push_back(lasting_error(
        fmt::format("the publication '{}' sends the changes of {} under its partitions' names",
                    name, table.full_name()),
        {fmt::format("Run: ALTER PUBLICATION {} SET (publish_via_partition_root = true);",
                     identifier(name)),
         "Or list the partitions in `tables`."}));
  }
  for (const Listing& ancestor : table.ancestors) {
    if (via_root && !own_membership(*this, ancestor).empty()) {
      errors.push_back(
          lasting_error(fmt::format("the publication '{}' sends the changes of {} as those of {}",
                                    name, table.full_name(), ancestor.full_name()),
                        {fmt::format("Capture {} instead.", ancestor.full_name())}));
    }
  }
  return errors;
}

Result<> create_publication(Session& session, const std::string& name, Call& call) {
  return session.run(
      fmt::format("create the publication '{}'", name),
      fmt::format("DROP PUBLICATION IF EXISTS {0};"
                  "CREATE PUBLICATION {0} WITH (publish_via_partition_root = true{1})",
                  identifier(name),
                  session.version() >= 18'0000 ? ", publish_generated_columns = stored" : ""),
      call);
}

Result<> drop_publication(Session& session, const std::string& name, Call& call) {
  return session.run(fmt::format("drop the publication '{}'", name),
                     "DROP PUBLICATION IF EXISTS " + identifier(name), call);
}

std::string publishing_statement(const std::string& name, const Listing& table) {
  return fmt::format("ALTER PUBLICATION {} ADD TABLE ONLY {}", identifier(name), table.sql());
}

Result<> publish(Session& session, const std::string& name, const Listing& table, Call& call) {
  return session.run("publish " + table.full_name(), publishing_statement(name, table), call);
}

Result<> unpublish(Session& session, const std::string& name, const Listing& table, Call& call) {
  return session.run(
      "unpublish " + table.full_name(),
      fmt::format("ALTER PUBLICATION {} DROP TABLE ONLY {}", identifier(name), table.sql()), call);
}

}  // namespace sinkd::postgres
