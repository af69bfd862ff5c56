#pragma once

#include "core/supervisor/opening.hpp"
#include "core/supervisor/pump.hpp"

namespace sinkd {

/// What a job keeps for as long as its configuration stays the same.
struct Job {
  JobPlan plan;
  JobContext context;
  Hindsight hindsight;
  std::optional<RunTerms> run;  ///< While a stream's run lasts.
};

/// One try at running a job, with a destination of its own. It opens at once, and reports
/// `opened`; from then on it pumps if it is told to. It must `end` before it is destroyed.
class Attempt {
 public:
  Attempt(Loop& loop, std::shared_ptr<Job> job, Hosted<Source>& source, DataflowObserver& observer,
          Opening::Terms terms);

  void pump(Probe probe);
  void probe(Probe probe);
  /// Takes up to `grace` to commit what has been read, then lets go of both connectors.
  void end(Duration grace);

  [[nodiscard]] bool ending() const { return ending_; }
  /// What a slow call to the destination is doing, or nothing.
  [[nodiscard]] const std::string& activity() const { return destination_.pulse().activity; }

 private:
  void fail(Error error);
  void tear_down();

  std::shared_ptr<Job> job_;
  Hosted<Source>& source_;
  Hosted<Destination> destination_;
  Dataflow flow_;
  Opening opening_;
  std::optional<Pump> pump_;
  bool ending_ = false;
  bool torn_down_ = false;
  Timer deadline_;
  Lifetime lifetime_;
};

}  // namespace sinkd
