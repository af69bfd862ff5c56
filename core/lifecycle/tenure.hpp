#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/lifecycle/ledger.hpp"

namespace sinkd {

/// What the daemon that owns a job's progress says when it is asked.
enum class Presence : std::uint8_t {
  running_it,
  gone,     ///< It has ended, or no longer runs the job.
  unknown,  ///< It is out of reach, or does not answer.
};

/// Whether this daemon may take a job's progress: never from one that is known to be running it.
/// Where that is unknown, a daemon that starts takes it; and one that has lost it takes it back
/// only if the new owner leaves work undone. Between members of one cluster, the later epoch wins.
class Tenure {
 public:
  enum class Verdict : std::uint8_t {
    take,
    yield,
    yield_and_look_for_work,  ///< If the source has any beyond that progress, call `work_waits`.
  };

  Verdict judge(const Ledger& ledger, Presence owner_is, const JobPlan& plan, const Owner& self,
                Instant now);
  void work_waits(const Ledger& ledger, Instant now);
  void taken();
  /// For another reason than a rival. False once a user has overruled that.
  bool yields();
  /// A user's restart: if it has yielded, it now takes the progress whoever has it.
  void overrule() { overruled_ = yielded_; }

 private:
  struct Neglect {
    std::string seal;
    Instant since;
  };

  bool held_ = false;
  bool yielded_ = false;
  bool overruled_ = false;
  std::optional<Neglect> neglect_;
};

/// The progress describes another host's data, under the same node name.
bool belongs_to_another_host(const Ledger& ledger, const JobPlan& plan, const Owner& self);

/// Why the job yields, naming the owner of the ledger.
Error rival_error(const Ledger& ledger, const JobPlan& plan, const Owner& self);

/// Why a member does not take a job back to an earlier `from`.
Error outdated_error(const Ledger& ledger, const JobPlan& plan);

}  // namespace sinkd
