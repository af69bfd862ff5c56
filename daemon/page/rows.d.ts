// What the API answers, as far as the page reads it.

interface Refusal {
  error: string;
  hints?: string[];
}

interface Health extends Partial<Refusal> {
  node: string;
  version: string;
}

interface Details {
  hints?: string[];
  note?: string;
  finishing?: boolean;
}

interface Copy {
  table: string;
  rows: number;
  rows_estimated: number;
  done: boolean;
}

interface StatusRow {
  name: string;
  type: string;
  cluster: string;
  replica_id: string | null;
  error: string | null;
  details: Details | null;
  failing_since: string | null;
  hydrated: number;
  rate: number;
  lag_bytes: number;
  warnings: string[];
  activity?: string | null;
  retained_bytes?: number;
  held_deleted_bytes?: number;
  snapshot?: Copy[];
}

interface SinkRow extends StatusRow {
  status: string;
  last_status_change_at: string;
  last_error: string | null;
  next_retry_at: string | null;
  lost_bytes: number;
}

interface StreamRow extends StatusRow {
  state: string;
  last_state_change_at: string;
  run_id: string | null;
  mode: string;
  events: number;
  events_limit: number;
  elapsed_ms: number;
  elapsed_ms_limit: number;
}

type HistoryRow = ({ status: string } | { state: string }) & {
  seq: number;
  occurred_at: string;
  error: string | null;
  details: Details | null;
};

interface SinkStatistics {
  messages_staged: number;
  messages_committed: number;
  bytes_committed: number;
  last_commit_at: string | null;
}

interface TableStatistics {
  table_name: string;
  rows: number;
  bytes: number;
}

interface Leaving {
  name: string;
  warning: string;
}

interface LogLine {
  time: string;
  level: string;
  name: string | null;
  message: string;
}

interface Behind {
  missed: number;
}
