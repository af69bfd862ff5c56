#include "tests/unit/core/test_cluster.hpp"

#include <fmt/core.h>

#include <ranges>

namespace sinkd {
namespace {

/// The text is a verb, a space and the job's name.
void obey(TestDaemon& daemon, const std::string& text, const std::function<bool()>& /*abandoned*/,
          const std::function<void(std::string)>& answer) {
  const std::string verb = text.substr(0, text.find(' '));
  const std::string job = text.substr(verb.size() + 1);
  if (auto* stream = daemon.supervisor.find<Stream>(job)) {
    const Result<> verdict = verb == "start" ? stream->start(false) : stream->stop(Agent::user);
    daemon.supervisor.settle(std::bind_front(answer, verdict ? "done" : "refused"));
  } else {
    daemon.membership.set_paused(job, verb == "pause", std::bind_front(answer, "done"));
  }
}

}  // namespace

JobPlan& TestCluster::add_job(const std::string& name) {
  JobPlan& plan = plans[name] = systems.try_emplace(name, loop).first->second.plan(name);
  plan.shared = true;
  plan.source.per_node = false;
  return plan;
}

void TestCluster::start(const std::string& node, int replicas, const std::string& name) {
  kill(node);
  loop.advance(Duration(1));
  const Owner self{.run = std::to_string(++runs), .description = "host " + node, .state_dir = node};
  auto& daemon = nodes[node].daemon =
      std::make_unique<TestDaemon>(loop, nodes[node].disk, self, name.empty() ? node : name,
                                   ForumPlans{{"default", forum.plan(node)}});
  daemon->membership.employ(std::bind_front(obey, std::ref(*daemon)));
  reload(node, replicas);
}

void TestCluster::reload(const std::string& node, int replicas) {
  const auto all = std::views::values(plans);
  nodes[node].daemon->supervisor.apply({all.begin(), all.end()}, {{"default", replicas}}, [] {});
  loop.run_until_idle();
}

void TestCluster::stop(const std::string& node) {
  bool stopped = false;
  nodes[node].daemon->supervisor.stop(std::chrono::seconds(1), [&stopped] { stopped = true; });
  loop.run_until_idle();
  while (!stopped) {
    loop.advance(Duration(50));
  }
  kill(node);
}

std::shared_ptr<std::optional<Result<std::string>>> TestCluster::command(const std::string& node,
                                                                         const std::string& job,
                                                                         const std::string& verb,
                                                                         Petition::Kind kind) {
  auto outcome = std::make_shared<std::optional<Result<std::string>>>();
  nodes[node].daemon->membership.shared_cluster_of(job)->petition(
      {.job = job,
       .kind = kind,
       .text = verb + " " + job,
       .patience = std::chrono::seconds(25),
       .answer = [outcome](Result<std::string> answer) { *outcome = std::move(answer); }});
  loop.run_until_idle();
  return outcome;
}

std::string TestCluster::shown(const std::string& node, const std::string& job) {
  if (plans.at(job).stream) {
    const StreamRecord& run = job_on<Stream>(node, job).record();
    return fmt::format("{} {}", name_of(run.state.phase), run.replica);
  }
  const SinkState& state = job_on(node, job).record().state;
  return fmt::format("{} {}", name_of(state.status), state.replica);
}

}  // namespace sinkd
