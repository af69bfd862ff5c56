#pragma once

#include "connectors/mysql/client/session.hpp"
#include "core/model/progress.hpp"

namespace sinkd::mysql {

/// One job's rows in `_sinkd_progress`, in the connection's database. Those whose key starts with
/// `_` are the destination's own: the job's progress does not include them, so they outlast a
/// reset.
class ProgressTable {
 public:
  ProgressTable(Session& session, std::string job) : session_(session), job_(std::move(job)) {}

  /// Changes nothing, and waits for no writer.
  Result<Progress> read(Call& call);
  /// Makes this session the only one that can commit, then reads.
  Result<Progress> claim(Call& call);
  Result<> release(Call& call);
  /// Whether `claim` has the rights that it needs. After `read`.
  Result<> check(Call& call);

  /// Commits the open transaction with these changes, unless another session has claimed the job.
  Result<> commit(const Delta& delta, Call& call);
  Result<> verify(Call& call, std::string_view locking = "");

  [[nodiscard]] bool has_news() const { return !uncommitted_.empty(); }
  /// Empty if there is none.
  [[nodiscard]] std::string own(const std::string& key) const;
  /// Goes with the next commit. An empty value removes the entry.
  void set_own(const std::string& key, const std::string& value);

 private:
  Result<> take_lock(Call& call);
  Result<> write(const Delta& delta, Call& call);

  Session& session_;
  std::string job_;
  bool exists_ = false;
  std::string writer_;
  Progress own_;
  Delta uncommitted_;
};

/// Has the server test the rights that a statement needs, without running it.
Result<> require_right(Session& session, const std::string& statement, const std::string& rights,
                       Call& call);

}  // namespace sinkd::mysql
