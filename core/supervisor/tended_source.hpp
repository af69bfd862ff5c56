#pragma once

#include "core/model/plan.hpp"
#include "core/supervisor/hosted.hpp"

namespace sinkd {

/// A job's source, which outlives its attempts and is tended each second, open or not.
class TendedSource {
 public:
  using Report = std::function<void(const Result<Health>&)>;

  TendedSource(Loop& loop, const std::string& job, Report report);

  /// Makes the source anew, handing it the old one. No attempt may be using that.
  void replace(const SourcePlan& plan, const JobContext& context);
  /// Destroys it. No attempt may be using it.
  void retire();
  /// Out of turn. `done` follows the report.
  void tend(Task done);

  [[nodiscard]] Hosted<Source>& hosted() { return hosted_; }
  [[nodiscard]] const std::string& activity() const { return hosted_.pulse().activity; }

 private:
  void tick();

  Loop& loop_;
  Report report_;
  Hosted<Source> hosted_;
  bool tending_ = false;
  Timer timer_;
  Lifetime lifetime_;
};

}  // namespace sinkd
