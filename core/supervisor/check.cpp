#include "core/supervisor/check.hpp"

#include <algorithm>
#include <atomic>
#include <ranges>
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

template <typename Item, typename Check>
std::vector<Findings> check_each(const std::vector<Item>& items, const Check& check) {
  std::vector<Findings> findings(items.size());
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> workers;
  while (workers.size() < std::min(items.size(), checks_at_once)) {
    workers.emplace_back([&] {
      for (std::size_t index = next++; index < items.size(); index = next++) {
        findings[index] = check(items[index]);
      }
    });
  }
  workers.clear();
  return findings;
}

/// A peek can fall within a commit, so a broken seal counts only if it is seen again.
Result<Ledger> peek_whole(Destination& destination, const JobPlan& plan) {
  Result<> whole;
  for (int look = 0; look < 3; ++look) {
    Call call(patience);
    Result<Progress> progress = destination.peek(call);
    if (!progress) {
      return fail(progress.error());
    }
    Ledger ledger(std::move(*progress));
    if (whole = ledger.verify_seal(plan); whole) {
      return ledger;
    }
  }
  return fail(whole.error());
}

Findings check_destination(const JobPlan& plan, const Host& host, const Intent& intent,
                           const Tables& tables) {
  const JobContext context = host.context_for(plan);
  const std::unique_ptr<Destination> destination = plan.destination.make(context);
  const Result<Ledger> ledger = peek_whole(*destination, plan);
  if (!ledger) {
    return {Finding::problem(ledger.error())};
  }
  if (belongs_to_another_host(*ledger, plan, host.self)) {
    return {Finding::problem(rival_error(*ledger, plan, host.self))};
  }
  const Result<> admitted = ledger->admit(plan, intent.witnessed(context.progress_key));
  if (!admitted) {
    return {Finding::problem(admitted.error())};
  }
  Call call(patience);
  return destination->check(tables, ledger->destination(), call);
}

Findings check_connection(const ConnectionPlan& connection, const Host& host) {
  Call call(patience);
  const Result<Progress> peeked = connection.peek({.node = host.node, .progress_key = "."}, call);
  return peeked ? Findings() : Findings{Finding::problem(peeked.error())};
}

}  // namespace

CheckReport check_jobs(const std::vector<JobPlan>& plans, const ConnectionPlans& connections,
                       const Host& host, const Intent& intent) {
  // First, so that a system that is silent costs one time-out, however many jobs use it.
  const auto keys = std::views::keys(connections);
  const std::vector<std::string> names(keys.begin(), keys.end());
  std::vector<Findings> found = check_each(
      names, [&](const std::string& name) { return check_connection(connections.at(name), host); });
  std::map<std::string, Findings> unusable;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (!found[index].empty()) {
      unusable[names[index]] = found[index];
    }
  }

  found = check_each(plans, [&](const JobPlan& plan) {
    Call call(patience);
    Source::Checked source = plan.source.make(host.context_for(plan), nullptr)->check(call);
    const auto known = unusable.find(plan.destination.connection);
    append(source.findings, known != unusable.end()
                                ? known->second
                                : check_destination(plan, host, intent, source.tables));
    append(source.findings, plan.destination.notes);
    return source.findings;
  });

  CheckReport report;
  for (std::size_t index = 0; index < plans.size(); ++index) {
    report.emplace_back(plans[index].name, found[index]);
    unusable.erase(plans[index].destination.connection);
  }
  for (const auto& [name, findings] : unusable) {
    report.emplace_back("connection " + name, findings);
  }
  return report;
}

bool has_problem(const Findings& findings) {
  return std::ranges::count(findings, Severity::problem, &Finding::severity) > 0;
}

}  // namespace sinkd
