// The supervisor on the real loop and lanes, which gives ThreadSanitizer something to watch. The
// fakes lock only what a real server would keep apart, since a lock hides a race from it.

#include <gtest/gtest.h>

#include <atomic>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <mutex>
#include <ranges>

#include "core/supervisor/asio_loop.hpp"
#include "core/supervisor/membership.hpp"
#include "core/supervisor/supervisor.hpp"

namespace sinkd::threads {
namespace {

using namespace std::chrono_literals;

/// Gives 0, 1, 2 and so on, for ever.
class Counter final : public Source {
 public:
  Checked check(Call& /*call*/) override { return {.tables = tables_}; }

  Result<Opened> open(const Progress& progress, Start /*start*/, Call& /*call*/) override {
    next_ = progress.contains("next") ? std::stoul(progress.at("next")) : 0;
    return Opened{.tables = tables_, .delta = {{"next", std::to_string(next_)}}};
  }

  Result<> read(Batch& batch, const Want& want, Call& call) override {
    call.moved("counting");
    batch.tables = tables_;
    batch.origins = {{.id = "counter"}};
    while (batch.rows.size() < std::min<std::size_t>(want.max_rows, 10)) {
      batch.rows.push_back(
          {.position = next_, .after = static_cast<std::uint32_t>(batch.cells.size())});
      batch.cells.push_back(batch.store(std::to_string(next_)));
      batch.delta["next"] = std::to_string(++next_);
    }
    batch.hydrated = batch.drained = true;
    batch.reached = want.probe;
    return {};
  }

  Result<> acknowledge(const Delta& /*delta*/, Call& /*call*/) override {
    acknowledged_ = next_;
    return {};
  }
  Health tend(Call& /*call*/) override { return {.lag_bytes = next_ - acknowledged_}; }
  void close() override { next_ = acknowledged_ = 0; }

 private:
  Tables tables_{std::make_shared<Table>(Table{.name = "numbers", .columns = {{.name = "n"}}})};
  std::uint64_t next_ = 0;
  std::uint64_t acknowledged_ = 0;
};

struct Topic {
  std::mutex mutex;
  std::vector<std::uint64_t> records;
  Progress progress;
  int writer = 0;
  int commits = 0;
};

/// Of every seven commits one fails, and another loses its reply.
class FlakyWriter final : public Destination {
 public:
  explicit FlakyWriter(Topic& topic) : topic_(topic) {}

  Findings check(const Tables& /*tables*/, const Progress& /*defined*/, Call& /*call*/) override {
    return {};
  }
  Result<Progress> peek(Call& /*call*/) override {
    const std::scoped_lock lock(topic_.mutex);
    return topic_.progress;
  }
  Result<Progress> open(Call& /*call*/) override {
    const std::scoped_lock lock(topic_.mutex);
    writer_ = ++topic_.writer;
    return topic_.progress;
  }
  Result<Delta> define(const Tables& /*tables*/, const Progress& /*defined*/,
                       Call& /*call*/) override {
    return {};
  }

  Result<Written> write(const Batch& batch, Call& /*call*/) override {
    for (const Row& row : batch.rows) {
      staged_.push_back(std::stoul(std::string(batch.text(batch.after(row).front()))));
    }
    Written written;
    written.messages = batch.rows.size();
    return written;
  }

  Result<> commit(const Delta& delta, Call& /*call*/) override {
    const std::scoped_lock lock(topic_.mutex);
    const int turn = ++topic_.commits % 7;
    if (writer_ != topic_.writer || turn == 0) {
      return fail({.system = "fake", .cause = "the commit failed"});
    }
    std::ranges::copy(std::exchange(staged_, {}), std::back_inserter(topic_.records));
    apply_delta(topic_.progress, delta);
    return turn == 4 ? fail({.system = "fake", .cause = "the reply was lost"}) : Result<>();
  }

  Result<> maintain(Call& /*call*/) override { return {}; }

 private:
  Topic& topic_;
  int writer_ = 0;
  std::vector<std::uint64_t> staged_;
};

/// The real loop. A daemon exits without waiting for its lanes, but a test has to.
class CountedLoop final : public Loop {
 public:
  explicit CountedLoop(boost::asio::io_context& context) : real_(context) {}

  [[nodiscard]] Instant now() const override { return real_.now(); }
  [[nodiscard]] WallTime wall_time() const override { return real_.wall_time(); }
  void post(Task task) override { real_.post(std::move(task)); }
  [[nodiscard]] Timer at(Instant time, Task task) override {
    return real_.at(time, std::move(task));
  }
  [[nodiscard]] std::unique_ptr<Lane> make_lane(const std::string& name) override {
    return std::make_unique<CountedLane>(real_.make_lane(name), lanes_);
  }
  [[nodiscard]] bool has_lanes() const { return lanes_ > 0; }

 private:
  class CountedLane final : public Lane {
   public:
    CountedLane(std::unique_ptr<Lane> real, std::atomic<int>& lanes)
        : real_(std::move(real)), lanes_(lanes) {
      ++lanes_;
    }
    ~CountedLane() override {
      real_->run([&lanes = lanes_] { --lanes; });
    }
    void run(Task task) override { real_->run(std::move(task)); }

   private:
    std::unique_ptr<Lane> real_;
    std::atomic<int>& lanes_;
  };

  AsioLoop real_;
  std::atomic<int> lanes_ = 0;
};

struct Daemon {
  explicit Daemon(Loop& loop)
      : journal(
            loop, [](const Changes&) { return Saved(); }, JobContext().log),
        membership(loop, journal, {.node = "web"}, {}),
        around{.loop = loop,
               .journal = journal,
               .membership = membership,
               .host = {.node = "web",
                        .self = {.run = "1", .description = "a daemon"},
                        .memory = MemoryBudget(2 << 20)},
               .scrub = [](std::string_view text) { return std::string(text); },
               .chance = [] { return 0.0; }},
        supervisor(around, {}) {}

  Journal journal;
  Membership membership;
  Surroundings around;
  Supervisor supervisor;
};

class OnRealThreads : public testing::Test {
 protected:
  ~OnRealThreads() override { kill(); }

  JobPlan plan_of(const std::string& name) {
    return {.name = name,
            .source = {.system = "counter",
                       .make = [](const JobContext&,
                                  std::unique_ptr<Source>) { return std::make_unique<Counter>(); }},
            .destination = {.system = "fake",
                            .make =
                                [&topic = topics[name]](const JobContext&) {
                                  return std::make_unique<FlakyWriter>(topic);
                                }},
            .commit_interval = 1ms,
            .retry = {.initial = 1ms, .max = 1ms}};
  }

  /// If it never holds, the test's time runs out.
  void run_until(const std::function<bool()>& condition) {
    const auto busy = boost::asio::make_work_guard(context);
    for (context.restart(); !condition();) {
      context.run_one_for(10ms);
    }
  }
  void command(const std::function<void(Task done)>& begin) {
    bool done = false;
    begin([&] { done = true; });
    run_until([&] { return done; });
  }
  void apply(const std::vector<JobPlan>& plans) {
    command([&](Task done) { daemon->supervisor.apply(plans, {{"default", 2}}, std::move(done)); });
  }
  void let_commit(const std::string& name) {
    const SinkRecord& record = daemon->supervisor.find<Sink>(name)->record();
    run_until(
        [&, before = record.committed.messages] { return record.committed.messages > before; });
  }
  void kill() {
    daemon.reset();
    run_until([&] { return context.poll() == 0 && !loop.has_lanes(); });
  }

  void expect_each_number_once() {
    kill();
    for (const auto& [name, topic] : topics) {
      const std::uint64_t count = std::stoul(topic.progress.at("source/next"));
      EXPECT_GT(count, 0) << name;
      EXPECT_TRUE(std::ranges::equal(topic.records, std::views::iota(0UL, count))) << name;
    }
  }

  std::map<std::string, Topic> topics;
  boost::asio::io_context context;
  CountedLoop loop{context};
  std::optional<Daemon> daemon{std::in_place, loop};
};

TEST_F(OnRealThreads, SinksDeliverOnceThroughFailuresPausesScalingAndReloads) {
  std::vector plans{plan_of("a"), plan_of("b"), plan_of("c")};
  for (int round = 0; round < 10; ++round) {
    ++plans.front().digest;
    apply(plans);
    command([&](Task done) { daemon->membership.set_paused("b", true, std::move(done)); });
    let_commit("c");
    command([&](Task done) { daemon->membership.set_paused("b", false, std::move(done)); });
    command(
        [&](Task done) { daemon->membership.scale("default", 1 + round % 3, std::move(done)); });
    let_commit("b");
    daemon->supervisor.find<Sink>("a")->restart();
    let_commit("a");
    apply({plans[0], plans[1]});
  }
  command([&](Task done) { daemon->supervisor.stop(1s, std::move(done)); });
  expect_each_number_once();
}

TEST_F(OnRealThreads, ASupervisorMayGoWhileItsLanesAreAtWork) {
  for (int round = 0; round < 20; ++round) {
    daemon.emplace(loop);
    apply({plan_of("a"), plan_of("b")});
    let_commit("a");
    let_commit("b");
  }
  expect_each_number_once();
}

TEST_F(OnRealThreads, AStreamStopsExactlyAtItsLimit) {
  JobPlan plan = plan_of("a");
  plan.stream = StreamPlan{.limits = {.events = 1234}, .retry_for = 1h};
  apply({plan});
  Stream& stream = *daemon->supervisor.find<Stream>("a");
  ASSERT_TRUE(stream.start(false));
  run_until([&] { return stream.record().ended_at.has_value(); });

  EXPECT_EQ(events_in(stream.record().tally), 1234);
  expect_each_number_once();
  EXPECT_EQ(topics["a"].records.size(), 1234);
}

}  // namespace
}  // namespace sinkd::threads
