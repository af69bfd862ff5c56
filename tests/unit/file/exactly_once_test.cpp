#include <fmt/core.h>

#include <deque>
#include <functional>
#include <random>

#include "tests/unit/file/tailing.hpp"

namespace sinkd::file {
namespace {

enum class Scheme : std::uint8_t { rename, copytruncate, dated };
enum class Packing : std::uint8_t { none, at_once, delayed };

/// A log that is written and rotated in small steps, between any two of which the daemon may act.
struct Subject {
  std::string name;
  Scheme scheme = Scheme::rename;
  Packing packing = Packing::none;
  std::string header;

  Lines written;
  std::string target;      ///< The name of the file that the writer has open.
  std::string unfinished;  ///< The rest of a half-written line.
  int rotations = 0;
  std::deque<std::function<void()>> steps;
  bool writer_paused = false;  ///< Copytruncate destroys what is written while it copies.
};

class ExactlyOnce : public Tailing, public testing::WithParamInterface<unsigned> {
 protected:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  void set_up_logs() {
    for (Subject& log : logs_) {
      log.scheme = static_cast<Scheme>(below(3));
      log.packing = static_cast<Packing>(below(3));
      log.header = Lines{"", "", "time,text", std::string(1500, 'h')}.at(below(4));
      log.target = log.name;
    }
    select({below(2) == 0 ? "*.log" : "*"});
  }

  void write(Subject& log) {
    if (log.writer_paused) {
      return;
    }
    std::string text = std::exchange(log.unfinished, {});
    const bool fresh = !exists(log.target) || std::filesystem::is_empty(path(log.target));
    if (fresh && !log.header.empty()) {
      text += log.written.emplace_back(log.header) + '\n';
    }
    for (std::size_t count = 1 + below(below(8) == 0 ? 100 : 4); count > 0; --count) {
      const std::string line =
          fmt::format("{} {} {}", log.written.size(), log.name, std::string(below(90), 'x'));
      text += log.written.emplace_back(line) + '\n';
    }
    if (below(4) == 0) {
      log.unfinished = text.substr(text.size() - 3);
      text.resize(text.size() - 3);
    }
    append(log.target, text);
  }

  void finish_line(Subject& log) {
    if (!log.unfinished.empty()) {
      append(log.target, std::exchange(log.unfinished, {}));
    }
  }

  static std::string rotated(const Subject& log, int age) {
    return log.scheme == Scheme::dated
               ? fmt::format("{}-{}", log.name, 20260100 + log.rotations - age)
               : fmt::format("{}.{}", log.name, age);
  }

  void plan_packing(Subject& log, const std::string& name) {
    const auto packed = std::make_shared<std::string>();
    log.steps.emplace_back([=, this] {
      append_gzip(".scratch", contents(name));
      *packed = contents(".scratch");
      remove(".scratch");
      append(name + ".gz", packed->substr(0, packed->size() / 2));
    });
    log.steps.emplace_back([=, this] {
      append(name + ".gz", packed->substr(packed->size() / 2));
      std::filesystem::last_write_time(path(name + ".gz"),
                                       std::filesystem::last_write_time(path(name)));
    });
    log.steps.emplace_back([=, this] { remove(name); });
  }

  void plan_copytruncate(Subject& log, const std::string& name) {
    log.steps.emplace_back([=, &log, this] {
      finish_line(log);
      log.writer_paused = true;
      append(name, contents(log.name).substr(0, below(2000)));
    });
    log.steps.emplace_back(
        [=, &log, this] { append(name, contents(log.name).substr(contents(name).size())); });
    log.steps.emplace_back([&log, this] {
      truncate(log.name);
      log.writer_paused = false;
    });
  }

  void plan_rename(Subject& log, const std::string& name) {
    log.steps.emplace_back([=, &log, this] { move(log.name, log.target = name); });
    log.steps.emplace_back([&log, this] { append(log.name, ""); });
    log.steps.emplace_back([&log, this] {
      finish_line(log);
      log.target = log.name;
    });
  }

  void plan_rotation(Subject& log) {
    append(log.name, "");
    ++log.rotations;
    for (int age = log.rotations - 1; age > 0 && log.scheme != Scheme::dated; --age) {
      const std::string extension = exists(rotated(log, age)) ? "" : ".gz";
      log.steps.emplace_back([=, &log, this] {
        move(rotated(log, age) + extension, rotated(log, age + 1) + extension);
      });
    }
    if (log.packing == Packing::delayed && log.rotations > 1) {
      plan_packing(log, rotated(log, 2));
    }
    if (log.scheme == Scheme::copytruncate) {
      plan_copytruncate(log, rotated(log, 1));
    } else {
      plan_rename(log, rotated(log, 1));
    }
    if (log.packing == Packing::at_once) {
      plan_packing(log, rotated(log, 1));
    }
  }

  void rotate_a_little(Subject& log) {
    if (log.steps.empty()) {
      plan_rotation(log);
    }
    for (std::size_t count = below(3) == 0 ? 100 : 1; count > 0 && !log.steps.empty(); --count) {
      log.steps.front()();
      log.steps.pop_front();
    }
  }

  void run_daemon() {
    if (!source) {
      boot();
    } else if (below(4) == 0) {
      tend(Duration(below(100)));
    } else if (!is_open_) {
      open();
      is_open_ = true;
    } else {
      now += 10ms;
      want.max_rows = below(3) == 0 ? 1 + below(5) : 1000;
      want.max_bytes = 1 + below(20'000);
      read();
      if (below(2) == 0) {
        commit();
      }
    }
  }

  void break_something() {
    if (is_open_ && below(2) == 0) {
      commit(false);
    }
    below(2) == 0 ? crash() : fail_attempt();
    is_open_ = false;
  }

  void act(bool daemon_may_run) {
    Subject& log = logs_.at(below(logs_.size()));
    const std::size_t dice = below(100);
    if (dice < 30) {
      write(log);
    } else if (dice < 42) {
      rotate_a_little(log);
    } else if (dice < 45) {
      break_something();
    } else if (daemon_may_run) {
      run_daemon();
    }
  }

  void wind_down() {
    for (Subject& log : logs_) {
      while (!log.steps.empty()) {
        rotate_a_little(log);
      }
      finish_line(log);
    }
    while (!is_open_) {
      run_daemon();
    }
    want = {.max_bytes = 20'000};
    deliver_later();
  }

  Lines received(const Subject& log) {
    Lines lines;
    for (const Sent& record : sent) {
      if (record.cells.at("path") == path(log.name)) {
        lines.push_back(record.cells.at("message"));
      }
    }
    return lines;
  }

  std::array<Subject, 2> logs_{{{.name = "a.log"}, {.name = "b.log"}}};

 private:
  std::mt19937 random_{GetParam()};
  bool is_open_ = false;
};

TEST_P(ExactlyOnce, EveryLineArrivesOnceAndInOrderWhateverRotatesOrFails) {
  set_up_logs();
  for (int phase = 0; phase < 10; ++phase) {
    const bool daemon_may_run = below(4) > 0;
    for (int step = 0; step < 40; ++step) {
      act(daemon_may_run);
    }
  }
  wind_down();
  for (const Subject& log : logs_) {
    const Lines lines = received(log);
    const auto [got, wanted] = std::ranges::mismatch(lines, log.written);
    EXPECT_EQ(got == lines.end() ? "the end" : *got,
              wanted == log.written.end() ? "the end" : *wanted)
        << "at line " << got - lines.begin() << " of " << log.name;
  }
  EXPECT_THAT(losses, IsEmpty());
  EXPECT_FALSE(batch.obstacle);
  EXPECT_EQ(health.lag_bytes, 0);
}

INSTANTIATE_TEST_SUITE_P(Seeds, ExactlyOnce, testing::Range(0U, 40U));

}  // namespace
}  // namespace sinkd::file
