#include "core/supervisor/check.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include "core/lifecycle/tenure.hpp"

namespace sinkd {
namespace {

constexpr Duration patience = std::chrono::seconds(10);
constexpr std::size_t checks_at_once = 16;

void append(Findings& findings, const Findings& more) {
  for (const Finding& finding : more) {
    if (std::ranges::count(findings, finding.text, &Finding::text) == 0) {
      findings.push_back(finding);
    }
  }
}

Findings check_destination(const JobPlan& plan, const Host& host, const Intent& intent,
                           const Tables& tables) {
  const JobContext context = host.context_for(plan);
  const std::unique_ptr<Destination> destination = plan.destination.make(context);
  Call peek(patience);
  Result<Progress> progress = destination->peek(peek);
  if (!progress) {
    return {Finding::problem(progress.error())};
  }
  const Ledger ledger(std::move(*progress));
  if (belongs_to_another_host(ledger, plan, host.self)) {
    return {Finding::problem(rival_error(ledger, plan, host.self))};
  }
  const Result<> admitted = ledger.admit(plan, intent.witnesses.contains(context.progress_key));
  if (!admitted) {
    return {Finding::problem(admitted.error())};
  }
  Call check(patience);
  return destination->check(tables, ledger.destination(), check);
}

Findings check_job(const JobPlan& plan, const Host& host, const Intent& intent) {
  Call call(patience);
  Source::Checked source = plan.source.make(host.context_for(plan), nullptr)->check(call);
  append(source.findings, check_destination(plan, host, intent, source.tables));
  append(source.findings, plan.destination.notes);
  return source.findings;
}

}  // namespace

std::vector<Findings> check_jobs(const std::vector<JobPlan>& plans, const Host& host,
                                 const Intent& intent) {
  std::vector<Findings> findings(plans.size());
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> workers;
  while (workers.size() < std::min(plans.size(), checks_at_once)) {
    workers.emplace_back([&] {
      for (std::size_t index = next++; index < plans.size(); index = next++) {
        findings[index] = check_job(plans[index], host, intent);
      }
    });
  }
  workers.clear();
  return findings;
}

bool has_problem(const Findings& findings) {
  return std::ranges::count(findings, Severity::problem, &Finding::severity) > 0;
}

}  // namespace sinkd
