#include "connectors/postgres/catalog.hpp"

#include <fmt/format.h>

#include <ranges>

#include "connectors/postgres/quoting.hpp"

namespace sinkd::postgres {
namespace {

constexpr auto reading_catalog = "read the catalog";

/// Attaching a table rewrites its columns' entries, which are otherwise written with its type's.
/// The functions that test rights return NULL for what has just been dropped.
constexpr auto listings_query = R"(
  SELECT c.oid, i.inhparent, n.oid, n.nspname, c.relname, c.relkind, c.relpersistence = 'p',
         c.relreplident = 'f', c.reltoastrelid <> 0, c.relfilenode,
         c.relispartition AND EXISTS (
           SELECT FROM pg_type t, pg_attribute a WHERE t.oid = c.reltype AND a.attrelid = c.oid
           AND a.attnum > 0 AND a.xmin = t.xmin AND a.cmin = t.cmin),
         has_schema_privilege(n.oid, 'USAGE') IS NOT FALSE,
         c.relrowsecurity AND row_security_active(c.oid), pg_has_role(c.relowner, 'USAGE')
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  LEFT JOIN pg_inherits i ON c.relispartition AND i.inhrelid = c.oid
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relname <> '_sinkd_progress'
    AND n.nspname <> 'information_schema' AND NOT starts_with(n.nspname, 'pg_'))";

constexpr auto keys_query = R"(
  SELECT i.indrelid, a.attname, i.indisprimary,
         CASE c.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END
  FROM pg_index i JOIN pg_class c ON c.oid = i.indrelid
  CROSS JOIN unnest(i.indkey) WITH ORDINALITY k(attnum, place)
  JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = k.attnum
  WHERE i.indrelid = ANY ('{{{}}}') AND (i.indisprimary OR i.indisreplident)
    AND i.indimmediate AND i.indisvalid AND k.place <= i.indnkeyatts
  ORDER BY i.indexrelid, k.place)";

constexpr auto attributes_query = R"(
  SELECT attrelid, attname, atttypid, atttypmod, attnum, attgenerated, attlen = -1,
         has_column_privilege(attrelid, attnum, 'SELECT') IS NOT FALSE,
         nullif(attcollation, 0)::regcollation, attnotnull
  FROM pg_attribute WHERE attrelid = ANY ('{{{}}}') AND attnum > 0 AND NOT attisdropped
  ORDER BY attrelid, attnum)";

constexpr auto sizes_query = R"(
  SELECT oid, greatest(reltuples::bigint, pg_stat_get_live_tuples(oid)),
         relpages::bigint * current_setting('block_size')::int
  FROM pg_class WHERE oid = ANY ('{{{}}}') AND relkind IN ('r', 'm'))";

using Listings = std::map<Oid, Listing>;

Result<Listings> read_listings(Session& session, Call& call) {
  Result<Answers> rows = session.ask(reading_catalog, listings_query, call);
  if (!rows) {
    return fail(rows.error());
  }
  Listings listings;
  for (Answer& row : *rows) {
    const Listing listing{.oid = row.oid(),
                          .parent = row.oid(),
                          .schema_oid = row.oid(),
                          .schema = row.text(),
                          .name = row.text(),
                          .kind = row.letter(),
                          .logged = row.flag(),
                          .full_identity = row.flag(),
                          .has_toast = row.flag(),
                          .file = row.oid(),
                          .born_a_partition = row.flag(),
                          .schema_usable = row.flag(),
                          .row_security = row.flag(),
                          .owned = row.flag()};
    listings.emplace(listing.oid, listing);
  }
  return listings;
}

std::vector<Listing> ancestors_of(const Listing& listing, const Listings& listings) {
  std::vector<Listing> ancestors;
  for (auto parent = listings.find(listing.parent); parent != listings.end();
       parent = listings.find(parent->second.parent)) {
    ancestors.push_back(parent->second);
  }
  return ancestors;
}

/// A glob passes over views, and over the partitions of what it matches.
bool is_selected(const TableFacts& table, const Selection& selection) {
  const auto matches = [&](const Listing& it) { return selection.matches(it.schema, it.name); };
  const bool suits_a_glob = (table.kind == 'r' || table.partitioned()) &&
                            (table.logged || selection.unlogged_too) &&
                            std::ranges::none_of(table.ancestors, matches);
  return selection.takes(table.schema, table.name) &&
         (suits_a_glob || selection.names(table.schema, table.name));
}

std::map<Oid, TableFacts> select(const Listings& listings, const Selection& selection) {
  std::map<Oid, TableFacts> tables;
  for (const auto& [oid, listing] : listings) {
    TableFacts table{listing};
    table.ancestors = ancestors_of(listing, listings);
    if (is_selected(table, selection)) {
      tables.emplace(oid, std::move(table));
    }
  }
  for (const auto& [oid, listing] : listings) {
    for (const Listing& ancestor : ancestors_of(listing, listings)) {
      if (!listing.partitioned() && tables.contains(ancestor.oid)) {
        tables.at(ancestor.oid).leaves.push_back(listing);
      }
    }
  }
  return tables;
}

Result<> read_keys(Session& session, std::map<Oid, TableFacts>& tables, Call& call) {
  std::multimap<Oid, Listing*> listings;
  std::vector<Oid> oids;
  const auto include = [&](Listing& listing) {
    listings.emplace(listing.oid, &listing);
    oids.push_back(listing.oid);
  };
  for (auto& [oid, table] : tables) {
    include(table);
    std::ranges::for_each(table.leaves, include);
  }
  Result<Answers> rows =
      session.ask(reading_catalog, fmt::format(keys_query, fmt::join(oids, ",")), call);
  if (!rows) {
    return fail(rows.error());
  }
  for (Answer& row : *rows) {
    const auto [first, last] = listings.equal_range(row.oid());
    const std::string column = row.text();
    const bool primary = row.flag();
    const bool identity = row.flag();
    for (auto entry = first; entry != last; ++entry) {
      if (primary) {
        entry->second->primary_key.push_back(column);
      }
      if (identity) {
        entry->second->identity.push_back(column);
      }
    }
  }
  return {};
}

Result<> read_attributes(Session& session, std::map<Oid, TableFacts>& tables, Call& call) {
  Result<Answers> rows =
      session.ask(reading_catalog,
                  fmt::format(attributes_query, fmt::join(std::views::keys(tables), ",")), call);
  if (!rows) {
    return fail(rows.error());
  }
  std::set<Oid> used_types;
  for (Answer& row : *rows) {
    TableFacts& table = tables.at(row.oid());
    const bool has_toast =
        table.has_toast || std::ranges::any_of(table.leaves, &Listing::has_toast);
    table.attributes.push_back(
        {.declaration = {.name = row.text(), .type = row.oid(), .modifier = row.number()},
         .number = row.number(),
         .generated = row.letter(),
         .toastable = row.flag() && has_toast,
         .readable = row.flag(),
         .collation = row.text(),
         .column = {.nullable = !row.flag()}});
    used_types.insert(table.attributes.back().declaration.type);
  }
  const Result<Types> types = Types::load(session, used_types, call);
  if (!types) {
    return fail(types.error());
  }
  for (auto& [oid, table] : tables) {
    for (Attribute& attribute : table.attributes) {
      const bool nullable = attribute.column.nullable;
      attribute.base = types->base(attribute.declaration.type);
      attribute.column = types->column(attribute.declaration);
      attribute.column.nullable = nullable;
    }
  }
  return {};
}

}  // namespace

std::string Listing::sql() const {
  return identifier(schema) + '.' + identifier(name);
}

std::string Listing::own_rows_sql() const {
  if (!query.empty()) {
    // It may end in a comment.
    return fmt::format("({}\n) query", query);
  }
  return (partitioned() ? "" : "ONLY ") + sql();
}

const Attribute* TableFacts::find(std::string_view column) const {
  const auto found = std::ranges::find_if(
      attributes, [&](const Attribute& it) { return it.declaration.name == column; });
  return found == attributes.end() ? nullptr : &*found;
}

Result<Catalog> Catalog::read(Session& session, const Selection& selection, Call& call) {
  Result<Listings> listings = read_listings(session, call);
  if (!listings) {
    return fail(listings.error());
  }
  std::map<Oid, TableFacts> tables = select(*listings, selection);
  Result<> described = read_keys(session, tables, call);
  described = described ? read_attributes(session, tables, call) : described;
  if (!described) {
    return fail(described.error());
  }
  Catalog catalog{.listings = std::move(*listings)};
  for (auto& [oid, table] : tables) {
    catalog.tables.push_back(std::move(table));
  }
  std::ranges::sort(catalog.tables, {},
                    [](const TableFacts& it) { return std::pair(it.full_name(), it.oid); });
  return catalog;
}

bool Catalog::has_match(const config::TablePattern& pattern) const {
  return std::ranges::any_of(listings, [&](const auto& entry) {
    return pattern.matches(entry.second.schema, entry.second.name);
  });
}

Result<std::map<Oid, Size>> estimate_sizes(Session& session, const Catalog& catalog, Call& call) {
  std::map<Oid, Oid> table_of;
  for (const TableFacts& table : catalog.tables) {
    table_of[table.oid] = table.oid;
    for (const Listing& leaf : table.leaves) {
      table_of[leaf.oid] = table.oid;
    }
  }
  Result<Answers> rows = session.ask(
      reading_catalog, fmt::format(sizes_query, fmt::join(std::views::keys(table_of), ",")), call);
  if (!rows) {
    return fail(rows.error());
  }
  std::map<Oid, Size> sizes;
  for (Answer& row : *rows) {
    Size& size = sizes[table_of.at(row.oid())];
    size.rows += row.number<std::uint64_t>();
    size.bytes += row.number<std::uint64_t>();
  }
  return sizes;
}

}  // namespace sinkd::postgres
