#pragma once

#include <list>

#include "core/supervisor/loop.hpp"

namespace sinkd {

/// Those who wait for something to become true of one object. Each is answered exactly once, in a
/// task of its own, so an answer may do anything to that object.
class Waiters {
 public:
  using Condition = std::function<bool()>;
  using Answer = std::move_only_function<void(bool met)>;

  explicit Waiters(Loop& loop) : loop_(loop) {}
  Waiters(const Waiters&) = delete;
  Waiters& operator=(const Waiters&) = delete;
  ~Waiters();

  void add(Condition condition, Duration timeout, Answer answer);
  /// To be called after each change to the object.
  void check();

 private:
  struct Waiter {
    Condition condition;
    Answer answer;
    Timer timeout;
  };

  void answer(std::list<Waiter>::iterator waiter, bool met);

  Loop& loop_;
  std::list<Waiter> waiters_;
};

}  // namespace sinkd
