#include "daemon/service/rows.hpp"

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/value_from.hpp>
#include <cmath>

#include "core/model/text.hpp"
#include "core/supervisor/sink.hpp"
#include "core/supervisor/stream.hpp"

namespace sinkd {
namespace {

namespace json = boost::json;

json::value text_or_null(const std::string& text) {
  return text.empty() ? json::value() : json::value(text);
}

json::value time_or_null(std::optional<WallTime> time) {
  return text_or_null(time ? time_text(*time) : "");
}

json::value details_of(const std::string& text) {
  json::error_code not_json;
  json::value details = json::parse(text, not_json);
  return details.is_object() ? details : text_or_null(printable(text));
}

bool is_utf8(std::string_view text) {
  while (const std::size_t length = utf8_length(text)) {
    text.remove_prefix(length);
  }
  return text.empty();
}

json::value value_of(const SqlValue& value, const std::string& column) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    return column == "details" || column.starts_with("details:")
               ? details_of(*text)
               : json::value(is_utf8(*text) ? *text : printable(*text));
  }
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    return *integer;
  }
  const auto* real = std::get_if<double>(&value);
  return real != nullptr && std::isfinite(*real) ? json::value(*real) : json::value();
}

void add_glance(const Runner& job, const Glance& glance, json::object& row) {
  row["rate"] = glance.rate;
  row["warnings"] = json::value_from(glance.warnings);
  row["retained_bytes"] = glance.retained_bytes;
  row["held_deleted_bytes"] = job.vitals().health().held_deleted_bytes;
  row["activity"] = text_or_null(glance.activity);
  row["kept_here"] = !job.standing_by();
  json::array& copies = row["snapshot"].emplace_array();
  for (const CopyProgress& copy : glance.copies) {
    copies.push_back({{"table", copy.table},
                      {"rows", copy.rows},
                      {"rows_estimated", copy.rows_estimated},
                      {"done", copy.done}});
  }
}

}  // namespace

json::object status_row(const SinkRecord& record) {
  const SinkState& state = record.state;
  return {{"id", record.id()},
          {"name", record.name},
          {"type", record.type},
          {"last_status_change_at", time_text(state.since)},
          {"status", name_of(state.status)},
          {"error", text_or_null(state.error)},
          {"details", details_of(details_text(state).value_or(""))},
          {"replica_id", text_or_null(state.replica)},
          {"failing_since", time_or_null(state.failing_since)},
          {"last_error", text_or_null(state.last_error)},
          {"next_retry_at", time_or_null(record.next_retry_at)},
          {"cluster", record.cluster},
          {"hydrated", record.hydrated ? 1 : 0},
          {"lag_bytes", record.lag_bytes},
          {"lost_bytes", record.lost_bytes},
          {"rate", 0},
          {"warnings", json::array()}};
}

json::object status_row(const Sink& sink) {
  json::object row = status_row(sink.record());
  const Glance glance = sink.glance();
  add_glance(sink, glance, row);
  row["blocked"] = glance.blocked;
  return row;
}

json::object status_row(const StreamRecord& run) {
  const StreamState& state = run.state;
  return {{"name", run.name},
          {"run_id", text_or_null(run.run_id)},
          {"state", name_of(state.phase)},
          {"terminal", is_terminal(state.phase) ? 1 : 0},
          {"success", is_success(state.phase) ? 1 : 0},
          {"error", text_or_null(state.error)},
          {"details", details_of(details_text(state).value_or(""))},
          {"events", events_in(run.tally)},
          {"started_at", time_or_null(run.started_at)},
          {"ended_at", time_or_null(run.ended_at)},
          {"mode", name_of(run.mode)},
          {"type", run.type},
          {"cluster", run.cluster},
          {"replica_id", text_or_null(run.replica)},
          {"last_state_change_at", time_text(state.since)},
          {"failing_since", time_or_null(state.failing_since)},
          {"elapsed_ms", run.elapsed.count()},
          {"elapsed_ms_limit", run.limits.elapsed_time.count()},
          {"events_limit", run.limits.events},
          {"events_staged", events_in(run.tally)},
          {"hydrated", run.hydrated ? 1 : 0},
          {"lag_bytes", run.lag_bytes},
          {"rate", 0},
          {"activity", nullptr},
          {"warnings", json::array()}};
}

json::object status_row(const Stream& stream) {
  json::object row = status_row(stream.record());
  row["elapsed_ms"] = stream.elapsed().count();
  const Glance glance = stream.glance();
  row["events_staged"] = events_in(stream.record().tally) + glance.uncommitted;
  add_glance(stream, glance, row);
  return row;
}

json::array statistics_rows(const StreamRecord& run) {
  json::array rows;
  for (const auto& [table, volume] : run.tally) {
    const auto estimate = run.rows_estimated.find(table);
    rows.push_back(
        {{"name", run.name},
         {"run_id", run.run_id},
         {"table_name", is_utf8(table) ? table : printable(table)},
         {"rows", volume.messages},
         {"rows_estimated",
          estimate == run.rows_estimated.end() ? json::value() : json::value(estimate->second)},
         {"bytes", volume.bytes},
         {"lag_bytes", run.lag_bytes}});
  }
  return rows;
}

json::object statistics_row(const SinkRecord& record) {
  return {{"id", record.id()},
          {"replica_id", text_or_null(record.state.replica)},
          {"messages_staged", record.staged.messages},
          {"messages_committed", record.committed.messages},
          {"bytes_staged", record.staged.bytes},
          {"bytes_committed", record.committed.bytes},
          {"name", record.name},
          {"lag_bytes", record.lag_bytes},
          {"last_commit_at", time_or_null(record.last_commit_at)},
          {"lost_bytes", record.lost_bytes}};
}

json::object event_row(const Transition& transition) {
  const SinkState& state = transition.state;
  return {{"kind", "sink"},
          {"occurred_at", time_text(state.since)},
          {"sink_id", transition.sink_id},
          {"status", name_of(state.status)},
          {"error", text_or_null(state.error)},
          {"details", details_of(details_text(state).value_or(""))},
          {"replica_id", text_or_null(state.replica)},
          {"name", transition.name}};
}

json::object event_row(const StreamTransition& transition) {
  const StreamState& state = transition.state;
  return {{"kind", "stream"},
          {"occurred_at", time_text(state.since)},
          {"name", transition.name},
          {"run_id", text_or_null(transition.run_id)},
          {"state", name_of(state.phase)},
          {"error", text_or_null(state.error)},
          {"details", details_of(details_text(state).value_or(""))}};
}

json::object cluster_row(const ClusterView& cluster) {
  json::object row{{"name", cluster.name},
                   {"replicas", cluster.replicas.size()},
                   {"configured_replicas", cluster.configured_replicas},
                   {"replica_ids", json::value_from(cluster.replicas)}};
  if (cluster.shared != nullptr) {
    json::array& members = row["members"].emplace_array();
    for (const auto& [member, offer] : cluster.shared->board().members()) {
      members.push_back({{"node", printable(offer.node)},
                         {"replica_ids", json::value_from(offer.replicas)},
                         {"leader", member == cluster.shared->leader()}});
    }
  }
  return row;
}

json::object log_row(const LogEntry& entry) {
  return {{"time", time_text(entry.time)},
          {"level", name_of(entry.level)},
          {"name", text_or_null(entry.job)},
          {"message", entry.message},
          {"state", text_or_null(entry.state)}};
}

std::vector<std::string> distinct_columns(const Relation& relation) {
  std::vector<std::string> names;
  for (const std::string& column : relation.columns) {
    const bool taken = std::ranges::count(names, column) > 0;
    names.push_back(taken ? column + ":" + std::to_string(names.size() + 1) : column);
  }
  return names;
}

json::object row_of(const SqlRow& values, const std::vector<std::string>& names) {
  json::object row;
  for (std::size_t index = 0; index < values.size(); ++index) {
    row[names[index]] = value_of(values[index], names[index]);
  }
  return row;
}

json::array rows_of(const Relation& relation) {
  const std::vector<std::string> names = distinct_columns(relation);
  json::array rows;
  for (const SqlRow& values : relation.rows) {
    rows.push_back(row_of(values, names));
  }
  return rows;
}

}  // namespace sinkd
