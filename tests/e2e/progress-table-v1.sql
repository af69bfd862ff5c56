-- Format version 1. Never edit this file: later releases must keep reading it.
CREATE TABLE _sinkd_progress (job text COLLATE "C", key text COLLATE "C", value text NOT NULL,
                              PRIMARY KEY (job, key));
INSERT INTO _sinkd_progress VALUES
  ('sinkd-released', '_format', '1'),
  ('sinkd-released', '_made/16401', 'sales.copied'),
  ('sinkd-released', '_made/16401/db956342a6a7cb6d', E'sales\tcopied\tcopied_pkey\t2\timmediate'),
  ('sinkd-released', '_writer', '9712 1798282125.869677'),
  ('sinkd-released', 'destination/table/public.orders/column/id', E'1\tinteger'),
  ('sinkd-released', 'destination/table/public.orders/column/item', E'2\ttext'),
  ('sinkd-released', 'destination/table/public.orders/column/n', E'3\tinteger'),
  ('sinkd-released', 'destination/table/public.orders/target', E'public.orders\t16401\tsales\tcopied\tindexed\t16386'),
  ('sinkd-released', 'job/fixed/envelope', 'upsert'),
  ('sinkd-released', 'job/fixed/into', 'postgres'),
  ('sinkd-released', 'job/fixed/into.table', '{schema}.{table}'),
  ('sinkd-released', 'job/generation', '1'),
  ('sinkd-released', 'job/seal', '7e3823aa17d7a52b'),
  ('sinkd-released', 'job/version', '1');
