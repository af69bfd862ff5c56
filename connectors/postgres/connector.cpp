#include "connectors/postgres/connector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "connectors/postgres/destination/destination.hpp"
#include "connectors/postgres/load/source.hpp"
#include "connectors/postgres/quoting.hpp"
#include "connectors/postgres/setup.hpp"
#include "connectors/postgres/source.hpp"
#include "connectors/postgres/url.hpp"
#include "connectors/sql/rereading.hpp"

namespace sinkd::postgres {
namespace {

using config::Value;

constexpr std::size_t longest_name = 63;
/// A job's name may have 48 characters.
constexpr std::size_t longest_prefix = longest_name - 48;

struct Connection {
  Server server;
  std::string id_prefix;
  std::shared_ptr<InUse> in_use = std::make_shared<InUse>();

  /// Of the job's own slot and publication.
  [[nodiscard]] std::string usual_name(const std::string& job) const {
    std::string name = id_prefix + job;
    std::ranges::replace(name, '-', '_');
    return name;
  }
};

bool is_slot_name(std::string_view name) {
  return !name.empty() && name.size() <= longest_name &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

Connection read_connection(const Value& value) {
  value.allow_keys({"type", "id_prefix", "url", "password"});
  Connection connection{.server = read_server(value),
                        .id_prefix = value["id_prefix"].text("sinkd-")};
  if (!is_slot_name(connection.usual_name("a"))) {
    value["id_prefix"].refuse("this cannot start the name of a replication slot",
                              "use lower-case letters, digits, '_' and '-'");
  }
  return connection;
}

void read_slot_and_publication(const Value& from, Connection& connection, Options& options) {
  const Value slot = from["slot"];
  const Value publication = from["publication"];
  options.own_slot = !slot;
  options.own_publication = !publication;
  options.slot = slot.text(connection.usual_name(options.job));
  options.publication = publication.text(connection.usual_name(options.job));
  if (slot && !is_slot_name(options.slot)) {
    slot.refuse("this is not the name of a replication slot",
                "use up to 63 lower-case letters, digits and '_'");
  } else if (options.slot.size() > longest_name) {
    from["connection"].refuse(
        fmt::format("the slot's name would be '{}', which is too long", options.slot),
        fmt::format("shorten the job's name, or `id_prefix` to {} characters", longest_prefix));
  }
  if (publication && (options.publication.empty() || options.publication.size() > longest_name)) {
    publication.refuse("this is not the name of a publication", "use 1 to 63 bytes");
  } else if (slot && !publication) {
    slot.refuse("needs `publication` too, since a slot cannot use one that is newer than itself",
                "add the publication that was read through this slot");
  }
  // With a digest for the job, since its own slot may have a name of the greatest length.
  options.copy_slot = connection.usual_name("copy_").substr(0, longest_name - 16) +
                      sha256(options.slot).substr(0, 16);
  options.in_use = connection.in_use;
  connection.in_use->publications.emplace(options.publication, options.job);
  const auto [user, is_first] = connection.in_use->slots.emplace(options.slot, options.job);
  if (!is_first && user->second != options.job) {
    (slot ? slot : from["connection"])
        .refuse(fmt::format("'{}' uses the slot '{}' already", user->second, options.slot),
                slot ? "give each job its own slot" : "rename one of the jobs");
  }
}

SourcePlan plan(const config::JobEntry& entry, Connection& connection) {
  const Value& from = entry.from;
  from.allow_keys({"connection", "table", "tables", "exclude", "columns", "exclude_columns", "slot",
                   "publication", "query", "name"});
  Options options{sql::Reading::read(entry, "public"), connection.server};
  options.selection.unlogged_too = entry.mode == Mode::load;
  SourcePlan plan = options.plan(entry, "postgres");
  plan.reread = [load = options, mode = entry.mode](const JobContext& job,
                                                    const Progress& /*committed*/) mutable {
    load.copies_as_capture = mode == Mode::cdc;
    return sql::reread(make_load_source(load, job));
  };
  if (entry.mode == Mode::load) {
    sql::refuse_all({from["slot"], from["publication"]},
                    "does not apply to a load, which reads no changes",
                    "remove it, or use `mode: cdc`");
    plan.make = [options](const JobContext& job, std::unique_ptr<Source> /*predecessor*/) {
      return make_load_source(options, job);
    };
    return plan;
  }
  read_slot_and_publication(from, connection, options);
  plan.fixed.insert({{"slot", options.slot}, {"publication", options.publication}});
  plan.takes_over = !options.own_slot;
  plan.default_start = options.own_slot ? Start::beginning : Start::present;
  plan.make = [options](const JobContext& job, std::unique_ptr<Source> /*predecessor*/) {
    return make_source(options, job);
  };
  return plan;
}

}  // namespace

config::Endpoints connection(const Value& connection) {
  const auto it = std::make_shared<Connection>(read_connection(connection));
  return {
      .source = [it](const config::JobEntry& entry) { return plan(entry, *it); },
      .destination =
          [it](const config::JobEntry& entry) {
            return into::plan(entry, it->server, it->id_prefix);
          },
      .connection = {.peek = [it](const JobContext& job,
                                  Call& call) { return into::peek(it->server, job, call); },
                     .release = [it](const JobContext& job,
                                     Call& call) { return into::release(it->server, job, call); },
                     .release_source =
                         [it](const JobContext& job, const Progress& progress, Call& call) {
                           return release(it->server, *it->in_use, job.name,
                                          it->usual_name(job.name), progress, call);
                         },
                     .leavings =
                         [it](const JobContext& job, Call& call) {
                           return leavings(it->server, it->in_use->by_others_than(job.name),
                                           it->usual_name(job.name), call);
                         }}};
}

}  // namespace sinkd::postgres
