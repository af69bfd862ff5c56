#include "connectors/mysql/connector.hpp"

#include <limits>

#include "connectors/mysql/destination/destination.hpp"
#include "connectors/mysql/source/source.hpp"
#include "connectors/sql/rereading.hpp"

namespace sinkd::mysql {
namespace {

SourcePlan plan_source(const config::JobEntry& entry, const Server& server) {
  const config::Value& from = entry.from;
  from.allow_keys({"connection", "table", "tables", "exclude", "columns", "exclude_columns",
                   "query", "name", "server_id", "zero_dates", "tinyint_as_boolean"});
  const Options options{
      sql::Reading::read(entry, server.database.empty() ? "database" : server.database),
      server,
      {.zero_dates_are_null = from["zero_dates"].keyword({"fail", "null"}) == "null",
       .tinyint_as_boolean = from["tinyint_as_boolean"].boolean(false)},
      static_cast<std::uint32_t>(
          from["server_id"].integer(0, 1, std::numeric_limits<std::uint32_t>::max())),
      entry.mode == Mode::load};
  SourcePlan plan = options.plan(entry, "mysql");
  plan.make = [options](const JobContext& job, std::unique_ptr<Source> /*predecessor*/) {
    return make_source(options, job);
  };
  plan.reread = [options](const JobContext& job, const Progress& /*committed*/) {
    Options load = options;
    load.is_load = true;
    return sql::reread(make_source(std::move(load), job));
  };
  return plan;
}

}  // namespace

config::Endpoints connection(const config::Value& connection) {
  connection.allow_keys({"type", "id_prefix", "url", "password", "tls"});
  const Server server = Server::read(connection);
  const std::string id_prefix = connection["id_prefix"].text("sinkd-");
  return {.source = [server](const config::JobEntry& entry) { return plan_source(entry, server); },
          .destination =
              [server, id_prefix](const config::JobEntry& entry) {
                return plan_destination(entry, server, id_prefix);
              },
          .connection = {.peek = std::bind_front(peek_progress, server),
                         .release = std::bind_front(release_progress, server)}};
}

}  // namespace sinkd::mysql
