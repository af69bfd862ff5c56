#include "core/supervisor/tended_source.hpp"

namespace sinkd {
namespace {

constexpr Duration interval = std::chrono::seconds(1);
constexpr Duration tending_patience = std::chrono::seconds(2);

}  // namespace

TendedSource::TendedSource(Loop& loop, const std::string& job, Report report)
    : loop_(loop), report_(std::move(report)), hosted_(loop, "in " + job) {}

void TendedSource::replace(const SourcePlan& plan, const JobContext& context) {
  hosted_.run([make = plan.make, context](auto& slot) { slot = make(context, std::move(slot)); });
  tick();
}

void TendedSource::retire() {
  timer_.reset();
  hosted_.run([](auto& slot) { slot.reset(); });
}

void TendedSource::tend(Task done) {
  hosted_.call<Health>(
      tending_patience, {}, [](Source& source, Call& call) { return source.tend(call); },
      lifetime_.guard([this, done = std::move(done)](const Result<Health>& health) mutable {
        if (timer_) {
          report_(health);
        }
        done();
      }));
}

void TendedSource::tick() {
  timer_ = loop_.after(interval, [this] { tick(); });
  if (!std::exchange(tending_, true)) {
    tend([this] { tending_ = false; });
  }
}

}  // namespace sinkd
