#include "tests/unit/simulation/machine.hpp"

namespace sinkd::simulation {

using namespace std::chrono_literals;

Entry::Entry(World& world, const std::string& name)
    : delivery(world, name), plan(delivery.systems.plan(name)), poisoned(world.chance(25)) {
  if (world.chance(50)) {
    plan.stream = StreamPlan{.mode = world.chance(40) ? Mode::load : Mode::cdc,
                             .retry_for = world.one_of({1s, 4s, 20s}),
                             .autostart = world.chance(50)};
  }
  plan.stall_after = world.one_of({2s, 4s});
  plan.retry = {.initial = world.one_of({200ms, 1000ms}), .max = 2s};
  plan.destination.builds_tables = world.chance(50);
  plan.destination.tidies_after_commits = world.chance(20);
  plan.source.provisional = delivery.systems.provisional = is_load() && world.chance(25);
  delivery.systems.announces = world.chance(30);
  if (world.chance(40)) {
    plan.on_bad_record = OnBadRecord::skip;
    delivery.allow_skips(1'000'000);
  }
  edit(world);
}

void Entry::edit(World& world) {
  ++plan.digest;
  plan.commit_interval = world.one_of({100ms, 1000ms, 5000ms});
  if (plan.stream) {
    plan.stream->limits = {.elapsed_time = world.chance(25) ? world.up_to(6s) : Duration::zero(),
                           .events = world.chance(40) ? 1 + world.roll(15) : 0};
  }
}

void Machine::start() {
  world_.note("the daemon starts");
  loop_ = std::make_unique<ManualLoop>();
  world_.admit(*loop_);
  const Owner self{.run = std::to_string(world_.roll(1'000'000'000)), .description = "a daemon"};
  daemon_ = std::make_unique<TestDaemon>(*loop_, disk, self);
  daemon_->around.chance = [this] { return static_cast<double>(world_.roll(0xffff)) / 0xffff; };
  reload([] {});
}

void Machine::reload(Task done) {
  std::vector<JobPlan> plans;
  for (Entry& entry : entries_) {
    if (entry.configured) {
      JobPlan plan = entry.plan;
      plan.source.make = entry.delivery.systems.plan(plan.name, *loop_).source.make;
      std::shared_ptr<Contact>& contact = contacts_[plan.name];
      contact = find<Runner>(entry) == nullptr ? std::make_shared<Contact>() : contact;
      plans.push_back(with_faults(std::move(plan), world_, *loop_, entry.delivery, contact));
    }
  }
  daemon_->supervisor.apply(std::move(plans), {{"default", replicas}}, std::move(done));
}

void Machine::kill() {
  world_.note("the daemon ends");
  world_.dismiss(*loop_);
  daemon_.reset();
  loop_.reset();
  stopping = false;
}

}  // namespace sinkd::simulation
