#include "core/supervisor/check.hpp"

#include <algorithm>
#include <atomic>
#include <ranges>
#include <thread>

#include "core/lifecycle/tenure.hpp"

namespace sinkd {
namespace {

constexpr Duration check_patience = std::chrono::seconds(10);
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
    Call call(check_patience);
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

/// Nothing is wrong with a load that has finished; only its next start can go wrong.
Findings check_beginning_again(Destination& destination, const Tables& tables) {
  Call call(check_patience);
  Findings findings = destination.check(tables, {}, call);
  for (Finding& finding : findings) {
    if (finding.severity == Severity::problem) {
      finding.severity = Severity::warning;
      finding.text = "the next start begins again, and would fail: " + finding.text;
    }
  }
  return findings;
}

/// All that needs the job's progress. `source` is null if it has failed its own check.
Findings check_with_progress(const JobPlan& plan, const Host& host, const Intent& intent,
                             Source* source, const Tables& tables) {
  const JobContext context = host.context_for(plan);
  const std::unique_ptr<Destination> destination = plan.destination.make(context);
  const Result<Ledger> ledger = peek_whole(*destination, plan);
  if (!ledger) {
    return {Finding::problem(ledger.error())};
  }
  if (belongs_to_another_host(*ledger, plan, host.self)) {
    return {Finding::problem(rival_error(*ledger, plan, host.self))};
  }
  const std::uint64_t witnessed = intent.witnessed(context.progress_key);
  if (plan.stream && ledger->spent(witnessed)) {
    return check_beginning_again(*destination, tables);
  }
  const Result<> admitted = ledger->admit(plan, witnessed);
  if (!admitted) {
    return {Finding::problem(admitted.error())};
  }
  Call call(check_patience);
  Findings findings = destination->check(tables, ledger->destination(), call);
  if (source != nullptr) {
    Call resuming(check_patience);
    append(findings, source->check_progress(ledger->source(), resuming));
  }
  return findings;
}

void describe(Source& source, Source::Checked& checked) {
  Call call(check_patience);
  if (Result<Tables> described = source.describe(checked.tables, call)) {
    checked.tables = std::move(*described);
  } else {
    checked.findings.push_back(Finding::problem(described.error()));
  }
}

Findings check_connection(const ConnectionPlan& connection, const Host& host) {
  Call call(check_patience);
  const JobContext nobody{.node = host.node, .progress_key = "."};
  const auto findings = [](const auto& answer) {
    return answer ? Findings() : Findings{Finding::problem(answer.error())};
  };
  return connection.peek ? findings(connection.peek(nobody, call))
                         : findings(connection.leavings(nobody, call));
}

}  // namespace

CheckReport check_jobs(const std::vector<JobPlan>& plans, const ConnectionPlans& connections,
                       const ForumPlans& forums, const Host& host, const Intent& intent) {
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
    const std::unique_ptr<Source> source = plan.source.make(host.context_for(plan), nullptr);
    Call call(check_patience);
    const auto source_trouble = unusable.find(plan.source.connection);
    Source::Checked checked = source_trouble != unusable.end()
                                  ? Source::Checked{.findings = source_trouble->second}
                                  : source->check(call);
    if (plan.destination.builds_tables && !has_problem(checked.findings)) {
      describe(*source, checked);
    }
    Source* const fit = has_problem(checked.findings) ? nullptr : source.get();
    const auto trouble = unusable.find(plan.destination.connection);
    append(checked.findings, trouble != unusable.end()
                                 ? trouble->second
                                 : check_with_progress(plan, host, intent, fit, checked.tables));
    append(checked.findings, plan.destination.notes);
    return checked.findings;
  });

  CheckReport report;
  for (std::size_t index = 0; index < plans.size(); ++index) {
    report.emplace_back(plans[index].name, found[index]);
    unusable.erase(plans[index].source.connection);
    unusable.erase(plans[index].destination.connection);
  }
  for (const auto& [name, forum] : forums) {
    Call call(check_patience);
    append(report.emplace_back("cluster " + name, forum.check(call)).second, forum.notes);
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
