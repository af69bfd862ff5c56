// Three daemons through seeded crashes, partitions and commands.
#include <random>

#include "tests/unit/core/test_cluster.hpp"

namespace sinkd {
namespace {

using namespace std::chrono_literals;

const std::array<std::string, 3> storm_nodes{"a", "b", "c"};

class Storm : public TestCluster {
 public:
  explicit Storm(unsigned seed) : dice_(seed) {
    add_job("sink");
    add_job("held");
    add_job("stream").stream = StreamPlan{.retry_for = 1h, .autostart = true};
    for (const std::string& node : storm_nodes) {
      start(node);
    }
    forum.loses = [this] { return roll(20) == 0; };
  }

  void disturb() {
    const std::string& node = storm_nodes.at(roll(storm_nodes.size()));
    const bool up = nodes[node].daemon != nullptr;
    const std::size_t choice = roll(10);
    if (!up || choice == 0) {
      start(node);
    } else if (choice == 1) {
      kill(node);
    } else if (choice == 2) {
      stop(node);
    } else if (choice == 3) {
      forum.cut_off.insert(node);
    } else if (choice == 4) {
      forum.cut_off.clear();
    } else if (choice == 5) {
      reload(node, static_cast<int>(roll(3)));
    } else if (choice == 6) {
      forum.compact();
    } else {
      pause_or_resume(node, roll(2) == 0);
    }
    for (auto& [job, its] : systems) {
      its.append({std::to_string(its.lines.size())});
    }
    loop.advance(Duration(roll(roll(3) == 0 ? 12'000 : 1000)));
  }

  void calm_down() {
    forum.cut_off.clear();
    forum.loses = [] { return false; };
    for (const std::string& node : storm_nodes) {
      nodes[node].daemon ? reload(node) : start(node);
    }
    loop.advance(45s);
  }

  void expect_agreement() {
    for (const auto& [job, plan] : plans) {
      int keepers = 0;
      for (const std::string& node : storm_nodes) {
        EXPECT_EQ(shown(node, job), shown("a", job)) << job << " on " << node;
        EXPECT_THAT(job_on<Runner>(node, job).glance().warnings, testing::IsEmpty());
        keepers += job_on<Runner>(node, job).standing_by() ? 0 : 1;
      }
      EXPECT_EQ(keepers, 1) << job;
    }
    if (last_word_ && *last_word_ && last_word_->value()) {
      EXPECT_EQ(shown("a", "held") == "paused ", to_be_paused_);
    }
  }

  void expect_delivery() {
    command("a", "held", "resume");
    loop.advance(2s);
    for (const auto& [job, its] : systems) {
      EXPECT_EQ(its.records, its.lines) << job << " is " << shown("a", job);
    }
  }

 private:
  std::size_t roll(std::size_t count) { return dice_() % count; }

  /// One at a time, so that the last to be answered is the one that must hold.
  void pause_or_resume(const std::string& node, bool pause) {
    if (!last_word_ || *last_word_) {
      to_be_paused_ = pause;
      last_word_ = command(node, "held", pause ? "pause" : "resume");
    }
  }

  std::mt19937 dice_;
  std::shared_ptr<std::optional<Result<std::string>>> last_word_;
  bool to_be_paused_ = false;
};

TEST(ClusterStorm, EndsWithOneKeeperForEachJobOneStatusAndEachRecordOnce) {
  const char* wanted = std::getenv("CLUSTER_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  const unsigned seeds = wanted != nullptr ? std::stoul(wanted) : 12;
  for (unsigned seed = 1; seed <= seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Storm storm(seed);
    for (int step = 0; step < 25; ++step) {
      storm.disturb();
    }
    storm.calm_down();
    storm.expect_agreement();
    storm.expect_delivery();
  }
}

}  // namespace
}  // namespace sinkd
