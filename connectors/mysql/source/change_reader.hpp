#pragma once

#include "connectors/mysql/binlog/dump.hpp"
#include "connectors/mysql/source/player.hpp"
#include "connectors/sql/batch_room.hpp"

namespace sinkd::mysql {

/// From the server's stream to rows.
class ChangeReader {
 public:
  ChangeReader(Link& link, Roster& roster, const Position& from, Passage passage, bool folds_names);

  /// Returns once the server has shown that it has the binlog from that position.
  Result<> open(const Place& head, Call& call);
  /// It begins no transaction at or after `limit`.
  Result<sql::Halt> read(Batch& batch, const Want& want, const std::optional<Place>& limit,
                         Call& call);
  void wait(Duration longest, const std::stop_token& stop) { dump_->wait(longest, stop); }

  [[nodiscard]] const Position& position() const { return grouper_.position(); }
  [[nodiscard]] const Passage& passage() const { return passage_; }
  [[nodiscard]] bool is_midway() const { return player_.is_midway(); }
  [[nodiscard]] bool in_transaction() const { return grouper_.in_group(); }
  bool take_news() { return grouper_.take_news(); }

 private:
  Result<bool> gather(Call& call);
  Result<sql::Tape> find_prepared(const Group& commit, Call& call);
  Result<std::optional<sql::Tape>> search(const Place& end, const std::string& xid, Call& call);
  [[nodiscard]] Grouper::Filter filter() const;
  [[nodiscard]] std::unexpected<Error> stopped_by(Error error) const;

  Link& link_;
  Passage passage_;
  Grouper grouper_;
  Player player_;
  std::unique_ptr<Dump> dump_;
  bool is_playing_ = false;
};

}  // namespace sinkd::mysql
