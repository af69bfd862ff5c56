#include "connectors/file/file_source.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "connectors/file/turn.hpp"
#include "core/model/text.hpp"

namespace sinkd::file {
namespace {

/// A busy writer wakes the source with every line. This lets them gather into a batch.
constexpr Duration gather_time(10);
constexpr Duration rescan_pause(20);

Duration until(Instant then, Instant now) {
  return then <= now ? Duration::zero() : std::chrono::ceil<Duration>(then - now);
}

/// What keeps a load from beginning: it does not wait for files to appear, or to become readable.
std::optional<Error> load_problem(const Tracker& tracker) {
  if (tracker.obstacle() || tracker.idle_globs().empty()) {
    return tracker.obstacle();
  }
  const Glob& idle = tracker.idle_globs().front();
  const auto barrier = sandbox().hides(idle.root);
  return Error{
      .system = "file",
      .cause = fmt::format("{} matches no file, so there is nothing of it to load",
                           printable(idle.text)),
      .hints = {barrier ? barrier->hint()
                        : "Correct `files` or `exclude`. A relative path starts at the folder of "
                          "the configuration file."},
      .recovery = Recovery::needs_operator};
}

}  // namespace

FileSource::FileSource(const Options& options, const JobContext& job, const Clock& clock)
    : clock_(clock),
      tracker_(options_, clock),
      reader_(options_.shape, tracker_.ledger(), tracker_.files()) {
  reconfigure(options, job);
}

void FileSource::reconfigure(const Options& options, const JobContext& job) {
  options_ = options;
  node_ = job.node;
  table_ =
      std::make_shared<const Table>(Table{.name = job.name, .columns = columns_of(options_.shape)});
  tracker_.reconsider();
}

Source::Checked FileSource::check(Call& call) {
  // With a clock that leaps, no refusal is excused as new.
  Tracker fresh(options_,
                [later = Duration::zero()]() mutable { return Instant(later += settle_time); });
  fresh.scan(Depth::thorough, call);
  Checked checked{.tables = {table_}};
  for (const Error& obstacle : fresh.troubles().obstacles) {
    checked.findings.push_back(Finding::problem(obstacle));
  }
  if (const auto problem = load_problem(fresh);
      options_.shape.bounded && problem && checked.findings.empty()) {
    checked.findings.push_back(Finding::problem(*problem));
  }
  for (const std::string& warning : fresh.troubles().warnings) {
    checked.findings.push_back({.severity = Severity::warning, .text = warning});
  }
  return checked;
}

Result<Source::Opened> FileSource::open(const Progress& progress, Start start, Call& call) {
  if (const Result<> restored = tracker_.open(progress); !restored) {
    return fail(restored.error());
  }
  attempt_ = {};
  last_read_ = clock_();
  tracker_.scan(Depth::thorough, call);
  Opened opened{.tables = {table_}};
  if (progress.empty()) {
    if (const auto problem = load_problem(tracker_); options_.shape.bounded && problem) {
      close();
      return fail(*problem);
    }
    if (const Result<> skipped = start == Start::present ? skip_to_present(call) : Result<>();
        !skipped) {
      close();
      return fail(skipped.error());
    }
    opened.delta = tracker_.ledger().take_changes();
    opened.delta.emplace(begun_key, std::to_string(format_version));
  }
  if (options_.shape.bounded) {
    // What is wrong is for the first read to tell.
    std::ignore = attempt_.finish_line.crossed(tracker_, clock_());
  } else {
    attempt_.hydration.passed(tracker_);
  }
  return opened;
}

/// A file left out here would later be read from its start, so each has to be readable now.
Result<> FileSource::skip_to_present(Call& call) {
  Ledger& ledger = tracker_.ledger();
  const auto skip_all = [&](Generation* generation) {
    return skip(*generation, generation->length(), ledger, clock_(), call);
  };
  const auto unread = [](const Generation& each) { return !each.begun() && !each.orphan(); };
  for (const Call limit(call.patience(), call.stop_token()); !limit.over();) {
    if (tracker_.obstacle()) {
      return fail(*tracker_.obstacle());
    }
    if (tracker_.settled() && std::ranges::all_of(ledger.select(unread), skip_all)) {
      std::ranges::for_each(ledger.select(&Generation::orphan),
                            [&](Generation* orphan) { ledger.forget(*orphan); });
      return {};
    }
    tracker_.watcher().wait(rescan_pause, rescan_pause, call.stop_token());
    tracker_.scan(Depth::thorough, call);
  }
  return fail({.system = "file", .cause = "cannot find the ends of the files: they keep rotating"});
}

Result<> FileSource::read(Batch& batch, const Want& want, Call& call) {
  batch.tables = {table_};
  if (want.probe > attempt_.probe_number) {
    attempt_.probe_number = want.probe;
    attempt_.probe = {};
    tracker_.scan(Depth::thorough, call);
    attempt_.probe.passed(tracker_);
  }
  const Call waiting(want.wait, call.stop_token());
  while (!fill(batch, want, call) && !waiting.over()) {
    const Instant now = clock_();
    const Instant due = std::min(tracker_.next_scan(), tracker_.ledger().agenda().ring_alarms(now));
    tracker_.watcher().wait(until(last_rows_ + gather_time, now),
                            tracker_.ledger().agenda().empty()
                                ? std::min(waiting.remaining(), until(due, now))
                                : Duration::zero(),
                            call.stop_token());
  }
  last_read_ = clock_();
  last_rows_ = batch.rows.empty() ? last_rows_ : last_read_;
  return {};
}

/// Returns whether the batch has anything to tell.
bool FileSource::fill(Batch& batch, const Want& want, Call& call) {
  Ledger& ledger = tracker_.ledger();
  tracker_.poll(call);
  const Instant now = clock_();
  ledger.agenda().ring_alarms(now);
  if (!ledger.agenda().empty()) {
    RowWriter rows(batch, want, options_.shape, node_);
    reader_.fill(rows, now, call);
  }
  batch.delta = ledger.take_changes();
  batch.drained = ledger.agenda().empty();
  const bool news = options_.shape.bounded ? add_signals_of_load(batch) : add_signals(batch);
  return news || !batch.rows.empty() || !batch.delta.empty() || !batch.drained;
}

/// Returns whether any is new.
bool FileSource::add_signals(Batch& batch) {
  const bool probe_passed =
      attempt_.reached < attempt_.probe_number && attempt_.probe.passed(tracker_);
  batch.reached = probe_passed ? attempt_.probe_number : attempt_.reached;
  batch.hydrated = attempt_.hydration.passed(tracker_);
  batch.obstacle = tracker_.obstacle();
  auto told = std::tie(attempt_.reached, attempt_.hydrated, attempt_.obstructed);
  const std::tuple signals(batch.reached, batch.hydrated, batch.obstacle.has_value());
  const bool news = told != signals;
  told = signals;
  return news;
}

/// Returns whether the load ends here, well or not.
bool FileSource::add_signals_of_load(Batch& batch) {
  const Result<bool> crossed = attempt_.finish_line.crossed(tracker_, clock_());
  batch.hydrated = crossed.value_or(false);
  if (batch.hydrated) {
    batch.drained = true;
    batch.reached = attempt_.probe_number;
  } else {
    batch.obstacle = crossed ? tracker_.obstacle() : crossed.error();
  }
  return batch.hydrated || batch.obstacle;
}

Result<> FileSource::acknowledge(const Delta& delta, Call& /*call*/) {
  tracker_.ledger().acknowledge(delta);
  return {};
}

Health FileSource::tend(Call& call) {
  tracker_.scan(Depth::routine, call);
  // A deleted file that is being delivered is not held through an outage.
  if (!tracker_.is_open() || clock_() - last_read_ >= settle_time) {
    tracker_.limit_held(call);
  }
  return tracker_.report();
}

void FileSource::close() {
  tracker_.close();
}

}  // namespace sinkd::file
