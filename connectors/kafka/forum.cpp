#include "connectors/kafka/forum.hpp"

#include <fmt/core.h>

#include "connectors/kafka/errors.hpp"
#include "connectors/kafka/forum_seat.hpp"
#include "connectors/kafka/forum_topic.hpp"

namespace sinkd::kafka {
namespace {

Findings check_forum(const Venue& venue, Call& call) {
  const auto client = Client::make(venue.connection, {.log = [](LogLevel, std::string_view) {}});
  Result<Findings> findings =
      client ? review_forum_topic(**client, venue, call) : fail(client.error());
  if (!findings) {
    return {Finding::problem(findings.error())};
  }
  // Other errors pass: a new cluster takes a moment to choose its first coordinator.
  if (const Result<Roll> roll = call_roll(**client, venue, call);
      !roll && roll.error().recovery == Recovery::needs_operator) {
    findings->push_back(Finding::problem(roll.error()));
  }
  return *findings;
}

}  // namespace

ForumPlan forum(const Connection& connection, const std::string& cluster) {
  Venue venue{.connection = connection,
              .name = fmt::format("{}cluster-{}", connection.id_prefix, cluster)};
  venue.connection.properties.erase("group.instance.id");  // A static member never leaves.
  return {.seat = std::bind_front(make_seat, venue),
          .reader = std::bind_front(make_forum_reader, venue),
          .writer = std::bind_front(make_forum_writer, venue),
          .check = std::bind_front(check_forum, venue),
          .notes = forum_acl_notes(connection, venue.name)};
}

}  // namespace sinkd::kafka
