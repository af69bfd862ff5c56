#pragma once

#include "connectors/postgres/bookmark.hpp"
#include "connectors/postgres/session.hpp"

namespace sinkd::postgres {

struct ServerState {
  /// Needs a replication connection.
  static Result<ServerState> read(Session& session, Call& call);
  static Result<ServerState> read(const Server& server, Call& call);

  ServerIdentity identity;
  Lsn head = 0;
  std::string started_at;
  std::map<std::uint32_t, Lsn> forks;  ///< Where it left each earlier timeline.
};

}  // namespace sinkd::postgres
