#include "config/jobs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "config/definition.hpp"
#include "config/place.hpp"

namespace sinkd::config {
namespace {

constexpr std::size_t longest_name = 48;

RetryPolicy read_retry(const Value& retry) {
  retry.allow_keys({"initial", "max"});
  const RetryPolicy usual;
  // The default of either gives way to the other's value.
  const Duration max = retry["max"].duration(Duration::max());
  const Duration initial = retry["initial"].duration(std::min(usual.initial, max));
  if (max < initial) {
    retry["max"].refuse("is shorter than retry.initial", "raise it, or lower retry.initial");
  }
  return {.initial = initial, .max = max == Duration::max() ? std::max(usual.max, initial) : max};
}

std::vector<Override> read_overrides(const Value& section) {
  std::vector<Override> overrides;
  for (const auto& [pattern, settings] : section.entries()) {
    settings.allow_keys({"key", "columns", "exclude_columns", "topic", "table", "partition_by"});
    overrides.push_back({.pattern = TablePattern::filter(pattern), .settings = settings});
  }
  return overrides;
}

void refuse_table_keys(const Value& job) {
  for (const char* key : {"debezium", "key", "overrides", "on_schema_change", "on_truncate"}) {
    if (job[key]) {
      job[key].refuse("applies only to a database's tables", "remove it");
    }
  }
}

/// The one of a key's two spellings that is set.
Value either(const Value& section, std::string_view key, std::string_view other_spelling) {
  const Value other = section[other_spelling];
  if (section[key] && other) {
    other.refuse(fmt::format("is another spelling of `{}`", key), "keep one of them");
  }
  return other ? other : section[key];
}

Limits read_limits(const Value& limits) {
  limits.allow_keys({"elapsed_time", "number_of_events", "elapsedTime", "numberOfEvents"});
  return {.elapsed_time = either(limits, "elapsed_time", "elapsedTime").duration({}, {}),
          .events = static_cast<std::uint64_t>(
              either(limits, "number_of_events", "numberOfEvents")
                  .integer(0, 0, std::numeric_limits<std::int64_t>::max()))};
}

StreamPlan read_stream(const Value& stream) {
  if (!stream["mode"]) {
    stream["mode"].refuse("is missing",
                          "write `load` to copy what exists and end, or `cdc` to follow as well");
  }
  // Where the mode is in doubt, `load` refuses the fewest of the other keys in its wake.
  StreamPlan plan{.mode = stream["mode"].keyword<Mode>({{"load", Mode::load}, {"cdc", Mode::cdc}}),
                  .limits = read_limits(stream["limits"]),
                  .retry_for = stream["retry_for"].duration(StreamPlan().retry_for, {}),
                  .autostart = stream["autostart"].boolean(false),
                  .definition = definition_of(*stream.place().node)};
  if (plan.mode == Mode::load && !stream["snapshot"].boolean(true) && stream["mode"]) {
    stream["snapshot"].refuse("would leave a load nothing to copy",
                              "remove it, or use `mode: cdc`");
  }
  return plan;
}

void refuse_stream_keys(const Value& sink) {
  for (const char* key : {"mode", "limits", "retry_for", "autostart"}) {
    if (sink[key]) {
      sink[key].refuse("applies only to a stream", "remove it, or move the job to `streams`");
    }
  }
}

JobPlan read_job(const std::string& name, const Value& job, const std::optional<StreamPlan>& stream,
                 const Connections& connections, const ForumPlans& forums) {
  check_name(name, job);
  job.allow_keys({"cluster",
                  "from",
                  "into",
                  "format",
                  "envelope",
                  "snapshot",
                  "commit_interval",
                  "stall_after",
                  "retry",
                  "on_bad_record",
                  "debezium",
                  "key",
                  "overrides",
                  "on_schema_change",
                  "on_truncate",
                  "csv",
                  "mode",
                  "limits",
                  "retry_for",
                  "autostart"});
  JobEntry entry{.name = name,
                 .mode = stream ? stream->mode : Mode::cdc,
                 .is_stream = stream.has_value(),
                 .from = job["from"].required(),
                 .into = job["into"].required(),
                 .format = job["format"],
                 .envelope = job["envelope"],
                 .csv = job["csv"],
                 .on_bad_record = job["on_bad_record"].keyword<OnBadRecord>(
                     {{"stall", OnBadRecord::stall}, {"skip", OnBadRecord::skip}}),
                 .debezium = job["debezium"],
                 .key = job["key"],
                 .on_schema_change = job["on_schema_change"],
                 .on_truncate = job["on_truncate"],
                 .overrides = read_overrides(job["overrides"])};
  entry.source = connections.source(entry);
  if (!entry.source.system.empty() && !entry.source.has_tables) {
    refuse_table_keys(job);
  }
  entry.start = job["snapshot"].boolean(entry.source.default_start == Start::beginning)
                    ? Start::beginning
                    : Start::present;
  JobPlan plan{.name = name,
               .source = entry.source,
               .destination = connections.destination(entry),
               .stream = stream};
  plan.cluster = job["cluster"].text(plan.cluster);
  plan.shared = forums.contains(plan.cluster);
  if (plan.shared && plan.source.per_node) {
    (job["cluster"] ? job["cluster"] : job["from"])
        .refuse(fmt::format("each node reads its own files, so this job cannot move within the "
                            "coordinated cluster '{}'",
                            plan.cluster),
                "put it in a cluster that has no `coordination`");
  }
  plan.start = entry.start;
  const Duration usual_interval =
      plan.destination.default_commit_interval.value_or(plan.source.default_commit_interval);
  plan.commit_interval = std::min(job["commit_interval"].duration(usual_interval),
                                  plan.destination.longest_commit_interval);
  plan.stall_after = job["stall_after"].duration(plan.stall_after);
  plan.retry = read_retry(job["retry"]);
  plan.on_bad_record = entry.on_bad_record;
  // Short, since other daemons see them, and the entry may hold a secret.
  const auto shortened = [](std::uint32_t digest) { return fmt::format("{:08x}", digest); };
  plan.fingerprint =
      shortened(job.place().digest() ^ std::hash<std::string>()(plan.destination.id_prefix));
  plan.selection = shortened(job["from"].place().digest());
  plan.digest = std::hash<std::string>()(fmt::format(
      "{} {} {} {}", job.place().digest(), plan.shared, connections.digest(plan.source.connection),
      connections.digest(plan.destination.connection)));
  return plan;
}

}  // namespace

void check_name(std::string_view name, const Value& entry) {
  if (name.size() > longest_name ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string_view::npos) {
    const Value::Place& place = entry.place();
    place.reading->report.add(place.where, place.path, "not a valid name",
                              fmt::format("use up to {} of a-z, 0-9, _ and -", longest_name));
  }
}

std::vector<JobPlan> read_jobs(const Value& root, const Connections& connections,
                               const std::vector<std::string_view>& clusters,
                               const ForumPlans& forums) {
  std::vector<JobPlan> plans;
  const auto add = [&](const std::string& name, const Value& job,
                       const std::optional<StreamPlan>& stream) {
    plans.push_back(read_job(name, job, stream, connections, forums));
    if (std::ranges::count(clusters, plans.back().cluster) == 0) {
      refuse_reference(job["cluster"], "cluster", root["clusters"], clusters);
    }
  };
  for (const auto& [name, sink] : root["sinks"].entries()) {
    refuse_stream_keys(sink);
    add(name, sink, std::nullopt);
  }
  for (const auto& [name, stream] : root["streams"].entries()) {
    if (std::ranges::count(plans, name, &JobPlan::name) > 0) {
      stream.refuse("a sink has this name too", "rename one of them");
    }
    add(name, stream, read_stream(stream));
  }
  return plans;
}

}  // namespace sinkd::config
