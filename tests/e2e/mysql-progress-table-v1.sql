-- Format version 1. Never edit this file: later releases must keep reading it.
CREATE TABLE _sinkd_progress (job varbinary(400) NOT NULL, `key` varbinary(2600) NOT NULL,
                              value longblob NOT NULL, PRIMARY KEY (job, `key`))
  ENGINE = InnoDB ROW_FORMAT = DYNAMIC;
INSERT INTO _sinkd_progress VALUES
  ('sinkd-released', '_filled/shop.copied', '2026-12-31 01:39:40'),
  ('sinkd-released', '_format', '1'),
  ('sinkd-released', '_indexed/shop.copied', 'yes'),
  ('sinkd-released', '_made/shop.copied', 'yes'),
  ('sinkd-released', '_writer', 'e8d5ab753c73b0a0'),
  ('sinkd-released', 'destination/table/public.orders/target', '{"source":"public.orders","schema":"shop","name":"copied","storage":"16385","columns":{"id":[1,"int"],"item":[2,"longtext"],"n":[3,"int"]}}'),
  ('sinkd-released', 'job/fixed/envelope', 'upsert'),
  ('sinkd-released', 'job/fixed/into', 'mysql'),
  ('sinkd-released', 'job/fixed/into.table', 'shop.copied'),
  ('sinkd-released', 'job/generation', '1'),
  ('sinkd-released', 'job/seal', 'db726e3a12a7c8d7'),
  ('sinkd-released', 'job/version', '1');
