#pragma once

#include "connectors/postgres/change_reader.hpp"
#include "connectors/postgres/snapshot.hpp"

namespace sinkd::postgres {

/// One attempt at reading from a bookmark that has a position: copies what is not yet copied, and
/// follows the log. Its methods are those of Source.
class Capture {
 public:
  Capture(const Options& options, Session control, Log log, Bookmark bookmark,
          SlotPatience& patience);

  Result<Source::Opened> open(Call& call);
  Result<> read(Batch& batch, const Want& want, Call& call);
  Result<> acknowledge(const Delta& delta, Call& call);
  Health tend(Call& call);

 private:
  Result<> fill(Batch& batch, const Want& want, const std::stop_token& stop, Call& call);
  bool linger(Instant began, std::size_t rows);
  Result<> note_probe(std::uint64_t probe, Call& call);
  Result<> survey(Call& call);
  Result<Halt> advance(Batch& batch, const Want& want, Call& call);
  Result<Halt> read_to_head(Batch& batch, const Want& want, Call& call);
  /// All that the probe asked for has been read, and no transaction is read in part.
  [[nodiscard]] bool can_answer() const;
  Result<Halt> answer(Batch& batch, Call& call);
  [[nodiscard]] bool answered() const { return answered_probe_ == probe_; }
  Result<Halt> read_changes(Batch& batch, const Want& want, Lsn limit, Call& call);
  Result<> connect_stream(Call& call);
  /// Adds the progress and the signals. False if there is nothing to tell.
  bool conclude(Batch& batch, Halt halt);

  [[nodiscard]] bool in_transaction() const { return changes_ && changes_->in_transaction(); }
  /// A server that is slow to decode a backlog falls quiet between its transactions too.
  [[nodiscard]] bool behind() const;
  Result<> report();

  const Options& options_;
  Session control_;
  Bookmark bookmark_;
  Roster roster_;
  Snapshot snapshot_;
  std::optional<ChangeReader> changes_;  ///< None while nobody has read it for long.

  Position position_;  ///< As far as has been read.
  Position told_;      ///< As far as has been put in a batch.
  Lsn durable_;
  Lsn head_ = 0;                   ///< The end of the log at the last probe, or at first.
  std::vector<Tracked*> awaited_;  ///< The tables that existed then, and are not yet copied.
  std::uint64_t probe_ = 0;
  std::optional<std::uint64_t> answered_probe_;
  bool told_hydrated_ = false;
  bool server_asked_ = false;
  bool in_charge_ = false;  ///< It has committed, and so is no mere look at a rival's progress.
  std::optional<Error> failure_;

  Instant survey_due_;
  Instant told_at_;
  Instant stream_read_at_;
  SlotState slot_;  ///< At the last look.
};

}  // namespace sinkd::postgres
