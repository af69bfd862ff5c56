#pragma once

#include <exception>
#include <memory>
#include <string>

#include "core/model/call.hpp"
#include "core/model/error.hpp"
#include "core/supervisor/loop.hpp"

namespace sinkd {

/// The last sign of life from a slow call: see Call::moved.
struct Pulse {
  Instant at;
  std::string activity;  ///< Empty once the call has returned.
};

/// A connector on a lane of its own, where it is made, called and destroyed.
template <typename Connector>
class Hosted {
 public:
  using Slot = std::unique_ptr<Connector>;
  template <typename T>
  using Work = std::move_only_function<Result<T>(Connector&, Call&)>;

  Hosted(Loop& loop, const std::string& name) : loop_(loop), lane_(loop.make_lane(name)) {}
  Hosted(const Hosted&) = delete;
  Hosted& operator=(const Hosted&) = delete;
  ~Hosted() {
    run([](Slot& slot) { slot.reset(); });
  }

  /// On the lane, after all that was asked before. `then` runs on the loop.
  void run(std::move_only_function<void(Slot&)> work, Task then = nullptr) {
    lane_->run(
        [&loop = loop_, slot = slot_, work = std::move(work), then = std::move(then)]() mutable {
          work(*slot);
          if (then) {
            loop.post(std::move(then));
          }
        });
  }

  template <typename T>
  void call(Duration patience, std::stop_token stop, Work<T> work,
            std::move_only_function<void(Result<T>)> then) {
    run([&loop = loop_, pulse = pulse_, patience, stop = std::move(stop), work = std::move(work),
         then = std::move(then)](Slot& slot) mutable {
      Call call(patience, stop, [&](std::string_view activity) {
        loop.post([&loop, pulse, activity = std::string(activity)] {
          *pulse = {.at = loop.now(), .activity = activity};
        });
      });
      loop.post([pulse, result = contain(work, *slot, call), then = std::move(then)]() mutable {
        pulse->activity.clear();
        then(std::move(result));
      });
    });
  }

  [[nodiscard]] const Pulse& pulse() const { return *pulse_; }

 private:
  /// A bug in one job's connector stalls that job, and spares the others.
  template <typename T>
  static Result<T> contain(Work<T>& work, Connector& connector, Call& call) {
    try {
      return work(connector, call);
    } catch (const std::exception& bug) {
      return fail({.system = "sinkd", .cause = std::string("internal error: ") + bug.what()});
    }
  }

  Loop& loop_;
  std::unique_ptr<Lane> lane_;
  std::shared_ptr<Slot> slot_ = std::make_shared<Slot>();
  std::shared_ptr<Pulse> pulse_ = std::make_shared<Pulse>();
};

}  // namespace sinkd
