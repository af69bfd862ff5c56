#pragma once

#include "connectors/postgres/session.hpp"

namespace sinkd::postgres::into {

/// A session whose commits are durable, and whose statements may take long while they are at work.
Result<Session> connect_to_write(const Server& server, Call& call);

}  // namespace sinkd::postgres::into
