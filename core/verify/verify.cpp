#include "core/verify/verify.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <tuple>

#include "core/lifecycle/ledger.hpp"
#include "core/verify/suspects.hpp"

namespace sinkd::verify {
namespace {

using Clock = std::chrono::steady_clock;

/// A log may rotate, and a table be compacted, under a reading.
constexpr int tries_of_a_round = 3;
// A row that flips between two values looks stuck in one round out of four. So the stuck must stay
// as many for this many rounds.
constexpr int calm_rounds = 2;
constexpr int calm_rounds_if_quick = 10;
constexpr int rounds_for_moving_rows = 4;

constexpr auto keeps_changing = "they changed during every look, and never matched";
constexpr auto was_rejected = "the job skipped them as bad records";

/// Keeps the first few differences of each kind.
class Shortlist {
 public:
  explicit Shortlist(std::size_t most) : most_(most) {}

  void add(const Suspects::Suspect& suspect) {
    auto& list = lists_[suspect.difference.kind];
    list.insert(suspect);
    if (list.size() > most_) {
      list.erase(std::prev(list.end()));
    }
  }

  void hand_to(Report& report) const {
    for (const auto& [kind, list] : lists_) {
      for (const Suspects::Suspect& suspect : list) {
        report.tables[suspect.table].differences.push_back(suspect.difference);
      }
    }
  }

 private:
  /// The shorter first, which puts numbers in their order.
  struct Earlier {
    bool operator()(const Suspects::Suspect& one, const Suspects::Suspect& other) const {
      const auto rank = [](const Suspects::Suspect& it) {
        return std::tuple(std::string_view(it.table), it.difference.record.size(),
                          std::string_view(it.difference.record));
      };
      return rank(one) < rank(other);
    }
  };

  std::size_t most_;
  std::map<Kind, std::multiset<Suspects::Suspect, Earlier>> lists_;
};

class Comparison {
 public:
  Comparison(const JobPlan& plan, const JobContext& context, const Terms& terms, Meter& meter)
      : plan_(plan), context_(context), terms_(terms), meter_(meter), suspects_(terms.scratch) {}

  Result<Report> run() {
    Result<> fine = catch_up();
    fine = fine ? peek() : fine;
    fine = fine ? ledger_.admit(plan_, 0) : fine;
    fine = fine ? run_round() : fine;
    fine = fine ? recheck() : fine;
    fine = fine ? sum_up() : fine;
    return fine ? Result<Report>(std::move(report_)) : fail(fine.error());
  }

 private:
  [[nodiscard]] bool has_lines() const { return !plan_.source.has_tables; }

  Result<> catch_up() {
    meter_.waits = true;
    const Result<std::string> idleness = terms_.catch_up();
    meter_.waits = false;
    idleness_ = idleness.value_or("");
    return idleness ? Result<>() : fail(idleness.error());
  }

  Result<> peek() {
    Call call(terms_.patience);
    Result<Progress> progress = plan_.destination.make(context_)->peek(call);
    if (!progress) {
      return fail(progress.error());
    }
    ledger_ = Ledger(std::move(*progress));
    return {};
  }

  /// Looks again at the tables that differ, until what is left cannot be the job's lag.
  Result<> recheck() {
    const Instant began = Clock::now();
    const std::string first_seal = ledger_.seal();
    for (int calm = 0; suspects_.stuck() + suspects_.moving() > 0;) {
      const std::uint64_t stuck = suspects_.stuck();
      Result<> fine = run_round();
      if (fine = fine ? peek() : fine; !fine) {
        return fine;
      }
      calm = suspects_.stuck() < stuck ? 0 : calm + 1;
      const bool is_quick = Clock::now() - began < terms_.thoroughness;
      const bool is_enough = suspects_.stuck() > 0
                                 ? calm >= (is_quick ? calm_rounds_if_quick : calm_rounds)
                                 : !is_quick || report_.rounds >= rounds_for_moving_rows;
      if (is_enough || has_lines() || ledger_.seal() == first_seal) {
        break;
      }
    }
    return {};
  }

  Result<> run_round() {
    meter_.round = ++report_.rounds;
    for (int tries = 1;; ++tries) {
      const std::unique_ptr<Audit> audit = plan_.destination.audit(context_);
      Result<std::unique_ptr<Sides>> sides = gather(*audit);
      if (sides) {
        return judge(**sides);
      }
      if (tries == tries_of_a_round || !has_begun_reading_ ||
          sides.error().recovery != Recovery::retry) {
        return fail(sides.error());
      }
    }
  }

  /// The destination is read once it has all that the source's snapshot shows.
  Result<std::unique_ptr<Sides>> gather(Audit& audit) {
    meter_.source_records = meter_.source_records_estimated = meter_.destination_records = 0;
    has_begun_reading_ = false;
    const bool is_recheck = report_.rounds > 1;
    std::vector<std::string> skipped;
    for (const auto& [name, table] : report_.tables) {
      if (!suspects_.involve(name)) {
        skipped.push_back(name);
      }
    }
    // Until the first copy is whole, what is not committed counts as missing.
    const auto source =
        plan_.source.reread(context_, ledger_.hydrated() ? ledger_.source() : Progress());
    Call opening(terms_.patience);
    const Result<Tables> tables = source->open(skipped, opening);
    Result<> ready = tables ? Result<>() : fail(tables.error());
    ready = ready && is_recheck ? catch_up() : ready;
    Call call(terms_.patience);
    auto holdings = ready ? audit.open(*tables, ledger_.destination(), call) : fail(ready.error());
    if (!holdings) {
      return fail(holdings.error());
    }
    std::vector<Account> accounts;
    for (const TableRef& table : *tables) {
      accounts.push_back(account_for(table, (*holdings)[accounts.size()], *source));
    }
    auto sides =
        std::make_unique<Sides>(std::move(accounts), audit, terms_.scratch, is_recheck, meter_);
    has_begun_reading_ = true;
    const Result<> read = read_both(*sides, *source);
    return read ? Result<std::unique_ptr<Sides>>(std::move(sides)) : fail(read.error());
  }

  Account account_for(const TableRef& table, const Holding& holding, const Rereading& source) {
    const std::string name = table->full_name();
    const std::optional<Restart> restart = ledger_.restart_of(name);
    Account account{.table = table,
                    .holding = holding,
                    .is_wanted = report_.rounds == 1 || suspects_.involve(name),
                    .begun_at = restart ? restart->at : WallTime(),
                    .may_lack = source.omission()};
    if (restart && restart->start == Start::present) {
      account.may_lack = "the job began again from the present, and they may be older";
    } else if (!restart && plan_.start == Start::present) {
      account.may_lack = "they may be older than the job, which has `snapshot: false`";
    }
    return account;
  }

  /// A log only grows, so read last it has every line that the destination had.
  Result<> read_both(Sides& sides, Rereading& source) const {
    std::stop_source failure;
    const auto reading = [&](const auto& read, Sorter& sorter) {
      Call call(terms_.patience, failure.get_token());
      Result<> result = call.stopped() ? Result<>() : read(call);
      sorter.rewind();
      result = result ? sorter.status() : result;
      // The side that is stopped has no failure of its own.
      return result || failure.request_stop() ? result : Result<>();
    };
    std::future<Result<>> of_source =
        std::async(has_lines() ? std::launch::deferred : std::launch::async, [&] {
          return reading([&](Call& call) { return sides.read_source(source, call); },
                         sides.expected);
        });
    const Result<> of_destination =
        reading([&](Call& call) { return sides.read_destination(call); }, sides.found);
    const Result<> other = of_source.get();
    return of_destination ? other : of_destination;
  }

  Result<> judge(Sides& sides) {
    suspects_.begin_round();
    const TakeVerdict accuse = [&](const Verdict& verdict) {
      suspects_.add(verdict, sides.accounts[verdict.table]);
    };
    const Result<> judged =
        has_lines() ? judge_lines(sides, terms_.scratch, accuse) : judge_rows(sides, accuse);
    for (Account& account : sides.accounts) {
      if (account.is_wanted) {
        report_.tables[account.table->full_name()] = std::move(account.report);
      }
    }
    return judged ? suspects_.end_round() : judged;
  }

  Result<> sum_up() {
    Rejections rejections = terms_.rejections;
    Shortlist shortlist(terms_.most_listed);
    Result<> read = suspects_.for_each([&](Suspects::Suspect suspect) {
      TableReport& table = report_.tables[suspect.table];
      Difference& difference = suspect.difference;
      if (!suspect.is_stuck) {
        table.uncompared[keeps_changing] += difference.count;
        return;
      }
      if (const std::uint64_t rejected = take_rejections(rejections, suspect); rejected > 0) {
        table.uncompared[was_rejected] += rejected;
        difference.count -= rejected;
      }
      if (difference.count > 0) {
        table.totals[difference.kind] += difference.count;
        shortlist.add(suspect);
      }
    });
    shortlist.hand_to(report_);
    if (report_.differences() > 0) {
      explain();
    }
    return read;
  }

  static std::uint64_t take_rejections(Rejections& rejections, const Suspects::Suspect& suspect) {
    const Difference& difference = suspect.difference;
    if (difference.kind == Kind::repeated) {
      return 0;
    }
    const std::uint64_t named = rejections.named.count({suspect.table, difference.record});
    std::uint64_t& unnamed = rejections.unnamed[suspect.table];
    if (named > 0 || difference.kind != Kind::missing) {
      return std::min(named, difference.count);
    }
    const std::uint64_t taken = std::min(unnamed, difference.count);
    unnamed -= taken;
    return taken;
  }

  /// Why there may be differences with nothing amiss.
  void explain() {
    std::vector<std::string>& remarks = report_.remarks;
    if (ledger_.seal().empty()) {
      remarks.emplace_back("the job has no progress: it has never run, or it was released");
    } else if (!ledger_.hydrated()) {
      remarks.emplace_back("the job has not finished its first copy");
    } else if (!has_lines() && !plan_.source.has_changes) {
      remarks.emplace_back("a load does not follow its source, whose later changes are listed too");
    } else if (!has_lines() && !idleness_.empty()) {
      remarks.push_back(fmt::format(
          "the job {}, so the source's changes since its last commit are listed too", idleness_));
    }
    if (plan_.on_bad_record == OnBadRecord::skip) {
      remarks.emplace_back("only the skipped records that this state folder lists are left out");
    }
  }

  const JobPlan& plan_;
  const JobContext& context_;
  const Terms& terms_;
  Meter& meter_;
  Ledger ledger_;
  std::string idleness_;
  bool has_begun_reading_ = false;
  Suspects suspects_;
  Report report_;
};

}  // namespace

Result<Report> compare(const JobPlan& plan, const JobContext& context, const Terms& terms,
                       Meter& meter) {
  return Comparison(plan, context, terms, meter).run();
}

}  // namespace sinkd::verify
