#pragma once

#include "connectors/mysql/source/server_state.hpp"
#include "connectors/mysql/source/shape.hpp"

namespace sinkd::mysql {

/// What the binlog needs of the server's settings and of the user's rights.
Findings check_server(const ServerState& server, Link& link, Call& call);

/// Fails unless the job can copy the table and, unless it is a load, follow it.
Result<Shape> require_fit(const Facts& facts, Link& link, Call& call);

/// All that `sinkd check` says.
Source::Checked check_source(Link& link, Call& call);

/// A hint with the statement that gives the session's own account these rights.
std::string grant_hint(Session& session, std::string_view rights, Call& call);

}  // namespace sinkd::mysql
