#include "tests/unit/simulation/faults.hpp"

#include <array>
#include <utility>

namespace sinkd::simulation {
namespace {

/// What becomes of a call's work.
enum class Work : std::uint8_t { done, undone, done_later };
enum class Answer : std::uint8_t { truth, error, refusal };
enum class Wait : std::uint8_t { none, brief, long_enough_to_stall, for_ever };

struct Mishap {
  const char* name = nullptr;
  Work work = Work::done;
  Answer answer = Answer::truth;
  Wait wait = Wait::none;
};

constexpr std::array<Mishap, 12> mishaps{{
    {"fails", Work::undone, Answer::error},
    {"fails slowly", Work::undone, Answer::error, Wait::brief},
    {"is refused", Work::undone, Answer::refusal},
    {"takes effect, and fails", Work::done, Answer::error},
    {"takes effect, and fails slowly", Work::done, Answer::error, Wait::brief},
    {"fails, and takes effect later", Work::done_later, Answer::error},
    {"is slow", Work::done, Answer::truth, Wait::brief},
    {"is slow", Work::done, Answer::truth, Wait::brief},
    {"returns late", Work::done, Answer::truth, Wait::long_enough_to_stall},
    {"hangs", Work::undone, Answer::error, Wait::for_ever},
    {"takes effect, and hangs", Work::done, Answer::error, Wait::for_ever},
    {"hangs, and takes effect later", Work::done_later, Answer::error, Wait::for_ever},
}};

/// The way from a daemon to one connector.
struct Wire {
  template <typename Effect>
  auto carry(const char* call, const Effect& effect) {
    return carry(call, draw(), effect);
  }

  /// A request that may still arrive when its sender has given up, or died. `effect` must own
  /// what it uses.
  template <typename Effect>
  auto send(const char* call, const Effect& effect) {
    const Mishap mishap = draw();
    if (mishap.work == Work::done_later) {
      world.later(world.up_to(patience * 4), [effect] { std::ignore = effect(); });
    }
    return carry(call, mishap, effect);
  }

  template <typename Effect>
  std::invoke_result_t<Effect> carry(const char* call, const Mishap& mishap, const Effect& effect) {
    world.note("{}: {} {}", job, call, mishap.name == nullptr ? "" : mishap.name);
    std::invoke_result_t<Effect> result;
    if (mishap.work == Work::done) {
      result = effect();
    }
    if (mishap.answer != Answer::truth) {
      result = fail(error_of(call, mishap.answer));
    }
    const WallTime returns_at = world.now() + hold_up(mishap.wait);
    if (result) {
      contact->answered_at = world.now();
    } else {
      contact->failed_at = returns_at;
    }
    return result;
  }

  [[nodiscard]] bool strikes() const { return world.chance(world.fault_percent); }
  [[nodiscard]] Mishap draw() const {
    return strikes() ? mishaps.at(world.roll(mishaps.size())) : Mishap{};
  }

  static Error error_of(const std::string& call, Answer answer) {
    const bool lasting = answer == Answer::refusal;
    return {.system = "fake",
            .cause = call + std::string(lasting ? refused : " failed"),
            .recovery = lasting ? Recovery::needs_operator : Recovery::retry};
  }

  /// Returns for how long.
  Duration hold_up(Wait wait) {
    if (wait == Wait::none) {
      return {};
    }
    Duration delay = wait == Wait::brief ? world.up_to(patience / 2) : patience;
    if (wait == Wait::for_ever && replaceable) {
      delay = std::chrono::hours(24);
    } else if (wait != Wait::brief) {
      delay += world.up_to(std::chrono::seconds(8));
    }
    loop.block_until([] { return false; }, loop.now() + delay);
    return delay;
  }

  World& world;
  ManualLoop& loop;
  Delivery& delivery;
  std::string job;
  Duration patience;
  /// A destination that hangs is left behind. A source holds files, so it has to return some time.
  bool replaceable = false;
  std::shared_ptr<Contact> contact = std::make_shared<Contact>();
};

class FaultySource final : public Source {
 public:
  FaultySource(std::unique_ptr<Source> source, Wire wire)
      : source_(std::move(source)), wire_(std::move(wire)) {}

  Checked check(Call& call) override { return source_->check(call); }

  Result<Tables> describe(const Tables& tables, Call& call) override {
    return wire_.carry("describe", [&] { return source_->describe(tables, call); });
  }

  Result<Opened> open(const Progress& progress, Start start, Call& call) override {
    auto opened = wire_.carry("open source", [&] { return source_->open(progress, start, call); });
    open_ = opened.has_value();
    return opened;
  }

  Result<> read(Batch& batch, const Want& want, Call& call) override {
    wire_.world.require(open_, "{}: a source that is closed was read", wire_.job);
    Want less = want;
    less.max_rows = std::min(want.max_rows, wire_.world.one_of<std::size_t>({1, 3, 8, 100}));
    return wire_.carry("read", [&] { return source_->read(batch, less, call); });
  }

  Result<> acknowledge(const Delta& delta, Call& call) override {
    wire_.delivery.acknowledged(delta);
    const bool lost = wire_.strikes();
    return wire_.carry("acknowledge",
                       [&] { return lost ? Result<>() : source_->acknowledge(delta, call); });
  }

  Health tend(Call& call) override {
    wire_.hold_up(wire_.draw().wait);
    return source_->tend(call);
  }

  void close() override {
    open_ = false;
    source_->close();
  }

 private:
  std::unique_ptr<Source> source_;
  Wire wire_;
  bool open_ = false;
};

class FaultyDestination final : public Destination {
 public:
  FaultyDestination(std::unique_ptr<Destination> destination, Wire wire,
                    std::shared_ptr<Progress> stale)
      : destination_(std::move(destination)), wire_(std::move(wire)), stale_(std::move(stale)) {}

  Findings check(const Tables& tables, const Progress& defined, Call& call) override {
    return destination_->check(tables, defined, call);
  }

  Result<Progress> peek(Call& call) override {
    if (!wire_.strikes()) {
      *stale_ = destination_->peek(call).value();
    }
    return wire_.carry("peek", [&] { return Result<Progress>(*stale_); });
  }

  Result<Progress> open(Call& /*call*/) override {
    return wire_.send("open", [destination = destination_, stale = stale_] {
      Call call(Duration::zero());
      *stale = destination->open(call).value();
      return Result<Progress>(*stale);
    });
  }

  Result<Delta> define(const Tables& tables, const Progress& defined, Call& call) override {
    require_no_rows("define");
    shape_ = tables.at(0);
    return wire_.carry("define", [&] { return destination_->define(tables, defined, call); });
  }

  Result<Written> write(const Batch& batch, Call& call) override {
    wire_.world.require(shape_ && *shape_ == *batch.tables.at(0),
                        "{}: rows were written in a shape that was not defined", wire_.job);
    wire_.contact->wrote_at = wire_.world.now();
    holds_rows_ = true;
    auto written = wire_.carry("write", [&] { return destination_->write(batch, call); });
    if (written) {
      written->full = wire_.world.chance(10);
      written->outdated = wire_.strikes() && wire_.world.chance(20);
    }
    return written;
  }

  Result<> commit(const Delta& delta, Call& /*call*/) override {
    wire_.world.require(!wire_.contact->failed_at, "{}: a destination was used after its error",
                        wire_.job);
    holds_rows_ = false;
    return wire_.send("commit", [destination = destination_, delta, &delivery = wire_.delivery] {
      Call call(Duration::zero());
      Result<> committed = destination->commit(delta, call);
      if (committed) {
        delivery.committed();
      }
      return committed;
    });
  }

  Result<Delta> complete(const Tables& tables, Stage stage, const Progress& defined,
                         Call& call) override {
    require_no_rows("complete");
    return wire_.carry("complete",
                       [&] { return destination_->complete(tables, stage, defined, call); });
  }

  Result<> maintain(Call& call) override {
    return wire_.carry("maintain", [&] { return destination_->maintain(call); });
  }

 private:
  void require_no_rows(const char* call) const {
    wire_.world.require(!holds_rows_, "{}: `{}` was called with rows staged", wire_.job, call);
  }

  std::shared_ptr<Destination> destination_;
  Wire wire_;
  std::shared_ptr<Progress> stale_;  ///< What was read last, which a peek may see again.
  TableRef shape_;
  bool holds_rows_ = false;
};

}  // namespace

JobPlan with_faults(JobPlan plan, World& world, ManualLoop& loop, Delivery& delivery,
                    const std::shared_ptr<Contact>& contact) {
  const Wire to_source{world, loop, delivery, plan.name, plan.stall_after};
  plan.source.make = [make = plan.source.make, to_source](const JobContext& context,
                                                          std::unique_ptr<Source>) {
    return std::make_unique<FaultySource>(make(context, nullptr), to_source);
  };
  Wire to_destination = to_source;
  to_destination.replaceable = true;
  to_destination.contact = contact;
  plan.destination.make = [make = plan.destination.make, to_destination,
                           stale = std::make_shared<Progress>()](const JobContext& context) {
    to_destination.contact->failed_at.reset();
    return std::make_unique<FaultyDestination>(make(context), to_destination, stale);
  };
  return plan;
}

}  // namespace sinkd::simulation
