#include "connectors/iceberg/connector.hpp"

#include "connectors/iceberg/audit.hpp"
#include "connectors/iceberg/delivery/publish.hpp"
#include "connectors/iceberg/destination.hpp"

namespace sinkd::iceberg {
namespace {

/// Each commit makes files, so they are rare.
constexpr Duration usual_commit_interval = std::chrono::seconds(60);

DestinationPlan plan(const config::JobEntry& entry, const Connection& connection) {
  const Settings settings = Settings::read(entry, connection);
  return {.system = "iceberg",
          .id_prefix = connection.id_prefix,
          .fixed = {{"into.table", settings.placement.table.text()},
                    {"envelope", settings.appends ? "append" : "upsert"}},
          .builds_tables = true,
          .tidies_after_commits = settings.maintenance.has_value(),
          .default_commit_interval = usual_commit_interval,
          .make = [settings](const JobContext& job) { return make_destination(settings, job); },
          .audit = std::bind_front(make_audit, settings)};
}

Result<Progress> peek(const Connection& connection, const JobContext& job, Call& call) {
  Session session(connection, job);
  const Result<> usable = session.catalog->check(call);
  return usable ? Control(session).peek(call) : fail(usable.error());
}

/// What was committed is published first, unless its table is beyond that.
Result<> release(const Connection& connection, const JobContext& job, Call& call) {
  Session session(connection, job);
  std::error_code ignored;
  std::filesystem::remove_all(session.cache_folder(), ignored);
  const auto present = session.catalog->load(session.control_table, call);
  if (!present || !*present) {
    return present ? Result<>() : fail(present.error());
  }
  Control control(session);
  if (const Result<Progress> claimed = control.claim(call); !claimed) {
    return fail(claimed.error());
  }
  Result<> settled = publish_unsettled(session, control, call);
  return !settled && settled.error().recovery == Recovery::retry
             ? settled
             : session.catalog->drop(session.control_table, call);
}

}  // namespace

config::Endpoints connection(const config::Value& value) {
  const Connection it = read_connection(value);
  return {
      .destination = [it](const config::JobEntry& entry) { return plan(entry, it); },
      .connection = {
          .peek = [it](const JobContext& job, Call& call) { return peek(it, job, call); },
          .release = [it](const JobContext& job, Call& call) { return release(it, job, call); }}};
}

}  // namespace sinkd::iceberg
