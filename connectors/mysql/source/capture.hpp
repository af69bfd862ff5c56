#pragma once

#include "connectors/mysql/source/attempt.hpp"
#include "connectors/mysql/source/change_reader.hpp"
#include "connectors/mysql/source/round.hpp"
#include "connectors/mysql/source/server_state.hpp"

namespace sinkd::mysql {

/// Copies tables and follows their changes: decides which to do, and when the position is worth a
/// commit. At every commit, the destination has the copied rows as they were at the position.
class Capture final : public Attempt {
 public:
  Capture(Link& link, Bookmark& bookmark)
      : link_(link), bookmark_(bookmark), roster_(link, bookmark) {}

  Result<Source::Opened> open(Start start, Call& call) override;
  Result<> fill(Batch& batch, const Want& want, const std::stop_token& stop, Call& call) override;
  void conclude(Batch& batch, const Want& want) override;
  [[nodiscard]] Health health() const override;
  [[nodiscard]] Place lags_from(const Place& durable) const override;

 private:
  Result<> connect(const ServerState& server, const Place& head, Call& call);
  Result<> note_probe(std::uint64_t probe, Call& call);
  Result<> survey(Call& call);
  Result<Halt> advance(Batch& batch, const Want& want, Call& call);
  Result<Halt> answer(Batch& batch, Call& call);
  Result<> begin_round(Call& call);
  Result<Halt> catch_up(Batch& batch, const Want& want, Call& call);
  [[nodiscard]] bool is_copying() const { return round_ && round_->is_copying(); }
  [[nodiscard]] bool answered() const { return answered_probe_ == probe_; }
  [[nodiscard]] bool has_news(const Batch& batch) const;

  Link& link_;
  Bookmark& bookmark_;
  Roster roster_;
  std::optional<ChangeReader> changes_;
  std::unique_ptr<Round> round_;
  Instant round_due_;
  std::optional<std::pair<TableName, Instant>>
      busy_;  ///< A table that cannot be held, and since when.
  Instant survey_due_;

  std::uint64_t probe_ = 0;
  std::optional<std::uint64_t> answered_probe_;
  Place head_;
  std::vector<TableName> awaited_;  ///< What was left to copy at the probe.
  bool is_quiet_ = false;

  bool has_moved_ = false;  ///< Since `told_`, and by more than sinkd's own commits.
  Place told_;
  Instant told_at_;
};

}  // namespace sinkd::mysql
