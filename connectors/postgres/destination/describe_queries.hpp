#pragma once

#include <string_view>

/// What `describe` asks the source. Each query follows `family`, and its first column is the place
/// of a table among those asked for.
namespace sinkd::postgres::into::queries {

/// The tables, at level 0, and their partitions.
constexpr std::string_view family = R"(
  WITH asked AS (
    SELECT place - 1 place, c.oid, c.relkind
    FROM unnest({}, {}) WITH ORDINALITY wanted(schema, name, place)
    JOIN pg_namespace n ON nspname = schema::name
    JOIN pg_class c ON relnamespace = n.oid AND relname = name::name),
  family AS (
    SELECT place, level, parent, nspname, c.tableoid, c.* FROM (
      SELECT place, oid, 0 level, 0::oid parent FROM asked
      UNION ALL SELECT place, relid, level, parentrelid FROM asked, pg_partition_tree(oid)
      WHERE relkind = 'p' AND level > 0) f
    JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = relnamespace))";

constexpr std::string_view tables = R"(
  SELECT f.place, f.level, f.nspname, f.relname, p.nspname, p.relname,
    pg_get_expr(f.relpartbound, f.oid), pg_get_partkeydef(f.oid),
    CASE WHEN f.relkind IN ('r', 'p') THEN concat_ws(', ',
      CASE f.relreplident WHEN 'f' THEN 'REPLICA IDENTITY FULL'
                          WHEN 'n' THEN 'REPLICA IDENTITY NOTHING' END,
      (SELECT 'SET (' || string_agg(format('%I = %L', option_name, option_value), ', ') || ')'
       FROM pg_options_to_table(f.reloptions))) END,
    obj_description(f.oid, 'pg_class'), f.tableoid || '/' || f.oid || '/0',
    min(nullif(f.relfilenode, 0)) OVER (PARTITION BY f.place),
    sum(pg_relation_size(f.oid)) OVER (PARTITION BY f.place)
  FROM family f LEFT JOIN family p ON (p.place, p.oid) = (f.place, f.parent)
  ORDER BY f.place, f.level, f.relname)";

/// The columns by which a table or its partitions are split depend on that table.
constexpr std::string_view partition_columns = R"(
  SELECT place, attname FROM family f
  JOIN pg_depend d ON (classid, objid, refobjid, deptype) = (f.tableoid, f.oid, f.oid, 'i')
  JOIN pg_attribute ON (attrelid, attnum) = (objid, objsubid))";

constexpr std::string_view triggers = R"(
  SELECT place, tgname FROM family f JOIN pg_trigger ON tgrelid = f.oid AND NOT tgisinternal)";

constexpr std::string_view fields = R"(
  SELECT f.place, a.attname, a.attnum, format_type(a.atttypid, a.atttypmod),
    nullif(a.attcollation, t.typcollation)::regcollation, a.attnotnull,
    CASE a.attidentity WHEN 'a' THEN 'ALWAYS' WHEN 'd' THEN 'BY DEFAULT' END,
    CASE a.attgenerated WHEN 's' THEN 'STORED' WHEN 'v' THEN 'VIRTUAL' END,
    pg_get_expr(d.adbin, d.adrelid),
    (SELECT array_to_string(m.attmissingval, '') FROM pg_attribute m
     WHERE m.attrelid = ANY (f.oid || ARRAY(SELECT relid::oid FROM pg_partition_tree(f.oid)))
       AND m.attname = a.attname AND m.atthasmissing LIMIT 1),
    (SELECT string_agg(format('ALTER %I SET %s', a.attname, setting), ', ') FROM (VALUES
      ('STORAGE ' || CASE nullif(a.attstorage, t.typstorage) WHEN 'p' THEN 'PLAIN'
         WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' WHEN 'x' THEN 'EXTENDED' END),
      ('COMPRESSION ' || CASE a.attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END),
      ('STATISTICS ' || nullif(a.attstattarget, -1)),
      ('(' || array_to_string(a.attoptions, ', ') || ')')) s(setting) WHERE setting IS NOT NULL),
    col_description(f.oid, a.attnum),
    f.tableoid || '/' || f.oid || '/' || a.attnum, d.tableoid || '/' || d.oid || '/0',
    (SELECT classid || '/' || objid || '/0' FROM pg_depend JOIN pg_sequence ON seqrelid = objid
     WHERE (classid, refclassid, refobjid, refobjsubid) = (f.tableoid, f.tableoid, f.oid, a.attnum)
     ORDER BY deptype DESC LIMIT 1)
  FROM family f JOIN pg_attribute a ON a.attrelid = f.oid AND a.attnum > 0 AND NOT a.attisdropped
  JOIN pg_type t ON t.oid = a.atttypid
  LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (f.oid, a.attnum)
  WHERE f.level = 0 ORDER BY f.place, a.attnum)";

/// The kinds are numbered as in Structure::Part::Kind.
constexpr std::string_view parts = R"(,
  part AS (
    SELECT f.place, f.level, f.oid owner, f.nspname, f.relname, i.relname name,
      CASE WHEN c.oid IS NULL THEN x.indisunique::int WHEN x.indisprimary THEN 2 ELSE 3 END kind,
      coalesce(pg_get_constraintdef(c.oid), substr(pg_get_indexdef(i.oid), 1 + length(format(
        'CREATE %sINDEX %I ON %s%s ', CASE WHEN x.indisunique THEN 'UNIQUE ' END, i.relname,
        CASE i.relkind WHEN 'I' THEN 'ONLY ' END, f.oid::regclass)))) definition,
      (SELECT relname FROM pg_class WHERE f.level > 0 AND i.relispartition
                                      AND oid = pg_partition_root(i.oid)) whole,
      NOT x.indimmediate deferred, true validated, x.indisclustered, x.indisreplident,
      0::oid referenced, coalesce(c.tableoid, i.tableoid) class, coalesce(c.oid, i.oid) oid,
      CASE WHEN f.level = 0 AND x.indimmediate AND (x.indisprimary OR x.indisreplident)
        THEN (SELECT string_agg(k::text, ' ' ORDER BY k)
              FROM unnest((x.indkey::int2[])[:x.indnkeyatts - 1]) k) END key
    FROM family f JOIN pg_index x ON x.indrelid = f.oid AND x.indisvalid
    JOIN pg_class i ON i.oid = x.indexrelid
    LEFT JOIN pg_constraint c ON (conrelid, conindid) = (f.oid, i.oid) AND contype IN ('p', 'u', 'x')
    UNION ALL
    SELECT f.place, f.level, f.oid, f.nspname, f.relname, conname,
      CASE contype WHEN 'c' THEN 4 ELSE 5 END, pg_get_constraintdef(c.oid), NULL, condeferrable,
      convalidated, false, false, confrelid, c.tableoid, c.oid, NULL
    FROM family f JOIN pg_constraint c ON conrelid = f.oid AND contype IN ('c', 'f')
    WHERE f.level = 0 AND (conparentid = 0 OR f.relispartition) OR conislocal AND conparentid = 0)
  SELECT place, p.nspname, p.relname, name, kind, definition, whole, deferred, validated,
    indisclustered, indisreplident,
    (SELECT description FROM pg_description WHERE (classoid, objoid) = (class, p.oid)),
    n.nspname, r.relname, r.oid::regclass, class || '/' || p.oid || '/0', owner, key
  FROM part p LEFT JOIN pg_class r ON r.oid = referenced
  LEFT JOIN pg_namespace n ON n.oid = r.relnamespace
  ORDER BY place, level DESC, p.oid)";

/// The types and sequences in the tables' schemas that belong to nothing else.
constexpr std::string_view neighbours = R"(
  SELECT nspname, name, o.tableoid || '/' || o.oid || '/0' FROM (
    SELECT tableoid, oid, relnamespace schema, relname name FROM pg_class WHERE relkind = 'S'
    UNION ALL SELECT tableoid, oid, typnamespace, typname FROM pg_type
    WHERE typtype IN ('e', 'd', 'r') OR typrelid IN (SELECT oid FROM pg_class WHERE relkind = 'c')) o
  JOIN pg_namespace n ON n.oid = schema
  WHERE schema IN (SELECT relnamespace FROM family) AND NOT EXISTS (
    SELECT FROM pg_depend WHERE (classid, objid) = (o.tableoid, o.oid) AND deptype <> 'n'))";

constexpr std::string_view left_behind = R"(,
  near AS (
    SELECT classid, objid FROM pg_depend
    WHERE refclassid = 'pg_namespace'::regclass AND refobjid IN (SELECT relnamespace FROM family)
    AND CASE classid::regclass::text WHEN 'pg_type' THEN false WHEN 'pg_collation' THEN false
        WHEN 'pg_class' THEN (SELECT relkind IN ('v', 'm', 'f') FROM pg_class WHERE oid = objid)
        ELSE classid::regclass::text NOT LIKE 'pg_publication%' END
    UNION SELECT f.tableoid, ev_class FROM family f JOIN pg_depend ON refobjid = f.oid
      JOIN pg_rewrite r ON (r.tableoid, r.oid) = (classid, objid) AND rulename = '_RETURN'
    UNION SELECT t.tableoid, t.oid FROM family f JOIN pg_trigger t ON tgrelid = f.oid
      WHERE NOT tgisinternal AND tgparentid = 0
    UNION SELECT p.tableoid, p.oid FROM family f JOIN pg_policy p ON polrelid = f.oid
    UNION SELECT r.tableoid, r.oid FROM family f JOIN pg_rewrite r ON ev_class = f.oid
      WHERE rulename <> '_RETURN'
    UNION SELECT c.tableoid, c.oid FROM pg_constraint c JOIN pg_type t ON t.oid = contypid
      WHERE NOT convalidated)
  SELECT o.type || ' ' || o.identity FROM near n, pg_identify_object(classid, objid, 0) o
  WHERE NOT EXISTS (SELECT FROM pg_depend d WHERE (d.classid, d.objid) = (n.classid, n.objid)
                                              AND deptype IN ('e', 'i'))
  UNION SELECT 'large objects, to which a column of type oid may refer' FROM pg_largeobject_metadata
  UNION SELECT 'the settings of ALTER DATABASE' FROM pg_db_role_setting
    JOIN pg_database d ON d.oid = setdatabase WHERE datname = current_database()
  UNION SELECT what || f.oid::regclass FROM family f, LATERAL (VALUES
    ('grants on ', EXISTS (SELECT FROM aclexplode(relacl) WHERE grantee <> relowner) OR
                   EXISTS (SELECT FROM pg_attribute WHERE attrelid = f.oid AND attacl IS NOT NULL)),
    (format('the owner %s of ', relowner::regrole), pg_get_userbyid(relowner) <> current_user),
    ('row security on ', relrowsecurity), ('the tablespace of ', reltablespace <> 0),
    ('UNLOGGED on ', relpersistence = 'u'), ('the OF type of ', reloftype <> 0),
    ('the inheritance of ', level = 0 AND EXISTS (SELECT FROM pg_inherits WHERE inhrelid = f.oid)),
    ('an invalid index on ', EXISTS (SELECT FROM pg_index WHERE indrelid = f.oid AND NOT indisvalid))
  ) fact(what, holds) WHERE holds)";

}  // namespace sinkd::postgres::into::queries
