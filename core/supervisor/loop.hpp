#pragma once

#include <functional>
#include <memory>
#include <string>

#include "core/model/time.hpp"

namespace sinkd {

using Task = std::move_only_function<void()>;

/// Runs tasks that may block, one at a time and in order. Destroying it waits for nothing, and the
/// tasks that it was given still run.
class Lane {
 public:
  virtual ~Lane() = default;
  virtual void run(Task task) = 0;
};

class Alarm {
 public:
  virtual ~Alarm() = default;
};

/// Destroying or replacing it cancels its task.
using Timer = std::unique_ptr<Alarm>;

/// The one thread that owns every decision, status and counter, so that none needs a lock.
/// Its tasks never block. It must outlive the tasks on its lanes.
class Loop {
 public:
  virtual ~Loop() = default;

  [[nodiscard]] virtual Instant now() const = 0;
  [[nodiscard]] virtual WallTime wall_time() const = 0;
  /// The only member that a lane may call.
  virtual void post(Task task) = 0;
  [[nodiscard]] virtual Timer at(Instant time, Task task) = 0;
  [[nodiscard]] virtual std::unique_ptr<Lane> make_lane(const std::string& name) = 0;

  [[nodiscard]] Timer after(Duration delay, Task task) {
    return at(now() + delay, std::move(task));
  }

  /// Runs `work` on the lane, then `then` on the loop with its result.
  template <typename Work, typename Then>
  void offload(Lane& lane, Work work, Then then) {
    lane.run([this, work = std::move(work), then = std::move(then)]() mutable {
      post([result = work(), then = std::move(then)]() mutable { then(std::move(result)); });
    });
  }
};

/// A member that keeps late callbacks away from an object that is gone.
class Lifetime {
 public:
  Lifetime() = default;
  Lifetime(const Lifetime&) = delete;
  Lifetime& operator=(const Lifetime&) = delete;

  template <typename Callback>
  [[nodiscard]] auto guard(Callback callback) const {
    return [alive = std::weak_ptr(alive_),
            callback = std::move(callback)]<typename... Args>(Args&&... args) mutable {
      if (!alive.expired()) {
        callback(std::forward<Args>(args)...);
      }
    };
  }

  void end() { alive_.reset(); }
  [[nodiscard]] bool ended() const { return !alive_; }

 private:
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
};

}  // namespace sinkd
