#pragma once

#include "connectors/mysql/binlog/position.hpp"
#include "connectors/mysql/source/link.hpp"

namespace sinkd::mysql {

/// The server's settings, and who it is.
struct ServerState {
  static Result<ServerState> read(Session& session, Call& call);

  [[nodiscard]] std::string operator[](const std::string& name) const {
    return settings.contains(name) ? settings.at(name) : "";
  }
  /// MariaDB has only its `server_id`.
  [[nodiscard]] std::string identity() const;
  /// Every transaction that it has; empty where GTIDs are off.
  [[nodiscard]] GtidSet executed() const;

  std::map<std::string, std::string> settings;
};

/// The binlog's files, each with its size.
struct Binlogs {
  static Result<Binlogs> read(Session& session, Call& call);

  [[nodiscard]] std::uint64_t bytes_after(const Place& place) const;

  std::vector<Place> ends;
};

Result<Place> read_head(Session& session, Call& call);

/// The end of the binlog, with its GTIDs.
Result<Position> read_present(Session& session, Call& call);

/// How to go on from `position`, which was reached on the server `identity`: at its place if this
/// is that server and it still has the file, and otherwise by its GTIDs, if this one has them.
Result<Position> find_again(const Position& position, const std::string& identity,
                            const ServerState& server, Link& link, Call& call);

/// What the user can do about changes that cannot be read.
std::string start_over_hint(const Options& options);

}  // namespace sinkd::mysql
