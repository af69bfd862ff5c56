#pragma once

#include "connectors/kafka/forum_topic.hpp"

namespace sinkd::kafka {

/// Without joining. After an error, ask with another client.
Result<Roll> call_roll(const Client& client, const Venue& venue, Call& call);

/// A consumer in the group, whose `client.id` is the member's name.
std::unique_ptr<Seat> make_seat(const Venue& venue, const std::string& member, const Log& log);

}  // namespace sinkd::kafka
