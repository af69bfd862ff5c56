#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/lifecycle/ledger.hpp"

namespace sinkd {

/// Whether this daemon may take a job's progress. A daemon that starts takes it, since it cannot
/// tell a live owner from a dead one. One that has lost it does not take it back, unless the new
/// owner leaves work undone; so two daemons never take turns.
class Tenure {
 public:
  enum class Verdict : std::uint8_t {
    take,
    yield,
    yield_and_look_for_work,  ///< If the source has any beyond that progress, call `work_waits`.
  };

  /// Whether to read the progress before fencing, which would disturb a rival.
  [[nodiscard]] bool must_peek() const { return !overruled_ && (held_ || yielded_); }

  Verdict judge(const Ledger& ledger, const JobPlan& plan, const Owner& self, Instant now);
  void work_waits(const Ledger& ledger, Instant now);
  void taken();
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

}  // namespace sinkd
