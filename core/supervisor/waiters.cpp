#include "core/supervisor/waiters.hpp"

namespace sinkd {

Waiters::~Waiters() {
  while (!waiters_.empty()) {
    answer(waiters_.begin(), false);
  }
}

void Waiters::add(Condition condition, Duration timeout, Answer answer) {
  const auto waiter = waiters_.insert(
      waiters_.end(), {.condition = std::move(condition), .answer = std::move(answer)});
  waiter->timeout = loop_.after(timeout, [this, waiter] { this->answer(waiter, false); });
  check();
}

void Waiters::check() {
  for (auto next = waiters_.begin(); next != waiters_.end();) {
    const auto waiter = next++;
    if (waiter->condition()) {
      answer(waiter, true);
    }
  }
}

void Waiters::answer(std::list<Waiter>::iterator waiter, bool met) {
  loop_.post([answer = std::move(waiter->answer), met]() mutable { answer(met); });
  waiters_.erase(waiter);
}

}  // namespace sinkd
