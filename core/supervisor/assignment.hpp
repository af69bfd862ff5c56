#pragma once

#include "core/lifecycle/ledger.hpp"
#include "core/supervisor/standing.hpp"

namespace sinkd {

/// This daemon keeps the job, and this is where it is to run.
struct Assignment {
  std::string replica;  ///< Empty if its cluster has none.
  bool paused_by_user = false;
  bool replica_dropped = false;  ///< The one that it had in this daemon until now is gone.
  Epoch epoch;
};

/// A daemon's jobs, as its membership sees them. They may hear again what has not changed.
class Assignee {
 public:
  virtual ~Assignee() = default;

  virtual void assign(const std::string& job, const Assignment& assignment) = 0;
  /// Another daemon keeps the job, or none is known to.
  virtual void stand_by(const std::string& job) = 0;
  /// What its keeper says of a job that stands by.
  virtual void mirror(const std::string& job, const Standing& standing) = 0;
  /// A job stands by, and this daemon can neither run it nor learn how it is doing.
  virtual void strand(const std::string& job, const Error& why) = 0;
  /// Also of one that has left the configuration.
  [[nodiscard]] virtual std::optional<Standing> standing(const std::string& job) const = 0;
};

}  // namespace sinkd
