#pragma once

#include "connectors/postgres/session.hpp"
#include "core/model/progress.hpp"

namespace sinkd::postgres::into {

/// One job's rows in `_sinkd_progress`. Those whose key starts with `_` are the destination's own:
/// the job's progress does not include them, so they outlast a reset.
class ProgressTable {
 public:
  /// Finds the table, or the place for one, and reads it. Changes nothing, and needs no rights.
  /// `data_schema` is where it goes if it cannot go in `public`.
  static Result<ProgressTable> read(Session& session, std::string job,
                                    const std::string& data_schema, Call& call);

  /// Whether `claim` has the rights that it needs.
  [[nodiscard]] Result<> usable() const;
  /// Makes this session the only one that can commit, then reads the table again.
  Result<> claim(Session& session, Call& call);
  Result<> release(Session& session, Call& call) const;

  /// Commits the open transaction with these changes, unless another session has claimed the job.
  Result<> commit(Session& session, const Delta& delta, Call& call);
  Result<> verify(Session& session, Call& call) const;

  /// As of `read` or `claim`.
  [[nodiscard]] Progress take_progress() { return std::move(progress_); }
  /// What the job has made in this database.
  [[nodiscard]] const Progress& made() const { return made_; }
  /// Goes with the next commit.
  void note_made(const Delta& delta);

 private:
  Result<> locate(Session& session, const std::string& data_schema, Call& call);
  Result<> load(Session& session, Call& call);
  [[nodiscard]] std::string table() const;
  [[nodiscard]] std::string ending_the_writer() const;
  [[nodiscard]] std::string claim_row() const;
  [[nodiscard]] Error fenced() const;

  std::string job_;
  std::string schema_;
  bool exists_ = false;
  bool needs_schema_ = false;
  std::optional<Error> unusable_;
  std::string writer_;
  Progress progress_;
  Progress made_;
  Delta uncommitted_;
};

/// Jobs that create things in one database take turns, since `IF NOT EXISTS` does not wait.
constexpr std::string_view creation_lock = "SELECT pg_advisory_xact_lock(495672060772);";

}  // namespace sinkd::postgres::into
