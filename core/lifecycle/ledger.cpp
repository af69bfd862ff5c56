#include "core/lifecycle/ledger.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace sinkd {
namespace {

constexpr auto version_key = "job/version";
constexpr auto generation_key = "job/generation";
constexpr auto run_key = "job/owner/run";
constexpr auto machine_key = "job/owner/machine";
constexpr auto description_key = "job/owner/description";
constexpr auto state_dir_key = "job/owner/state_dir";
constexpr auto view_key = "job/owner/view";
constexpr auto board_key = "job/owner/board";
constexpr auto epoch_key = "job/owner/epoch";
constexpr auto fixed_prefix = "job/fixed/";
constexpr auto selections_key = "job/selections";
constexpr auto hydrated_key = "job/hydrated";
constexpr auto spent_key = "job/spent";
constexpr std::string_view stream_prefix = "job/run/";
constexpr auto run_id_key = "job/run/id";
constexpr auto tally_prefix = "job/run/table/";
constexpr std::string_view reset_prefix = "job/reset/";
constexpr auto seal_key = "job/seal";

/// 64-bit FNV-1a. It is part of the stored format.
std::uint64_t checksum_of(std::string_view key, std::string_view value) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::string_view part : {key, std::string_view("\n"), value}) {
    for (const char byte : part) {
      hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    }
  }
  return hash;
}

std::string seal_text(std::uint64_t checksum) {
  return fmt::format("{:016x}", checksum);
}

std::uint64_t number(std::string_view text) {
  std::uint64_t value = 0;
  std::from_chars(text.begin(), text.end(), value);
  return value;
}

Volume volume_in(std::string_view text) {
  return {.messages = number(text), .bytes = number(text.substr(text.find(' ') + 1))};
}

std::optional<std::string> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

FixedSettings fixed_settings(const JobPlan& plan) {
  FixedSettings settings{{"from", plan.source.system}, {"into", plan.destination.system}};
  settings["mode"] = plan.stream.value_or(StreamPlan{}).mode == Mode::load ? "load" : "cdc";
  settings.insert(plan.source.fixed.begin(), plan.source.fixed.end());
  settings.insert(plan.destination.fixed.begin(), plan.destination.fixed.end());
  return settings;
}

std::string command_to_start_over(const JobPlan& plan) {
  return plan.stream ? fmt::format("stream start --fresh {}", plan.name)
                     : fmt::format("reset {} --yes", plan.name);
}

std::unexpected<Error> lost_progress(const JobPlan& plan, std::string_view how) {
  return fail(
      {.system = plan.destination.system,
       .cause = fmt::format("the progress of '{}' {}, so going on would repeat or lose data",
                            plan.name, how),
       .hints = {"If the connection now points at another server, or at another place for the "
                 "progress, put it back. Or restore the progress together with the data.",
                 fmt::format("Otherwise run `sinkd {}` to start over, or `sinkd reset "
                             "{} --from-now --yes` to skip to the present.",
                             command_to_start_over(plan), plan.name)},
       .recovery = Recovery::needs_operator});
}

}  // namespace

Ledger::Ledger(Progress entries) : entries_(std::move(entries)) {
  for (const auto& [key, value] : entries_) {
    if (key != seal_key) {
      checksum_ += checksum_of(key, value);
    }
  }
}

std::optional<Owner> Ledger::owner() const {
  if (!entries_.contains(run_key)) {
    return std::nullopt;
  }
  return Owner{.run = text(run_key),
               .machine = text(machine_key),
               .description = text(description_key),
               .state_dir = text(state_dir_key),
               .view = text(view_key),
               .epoch = {.board = text(board_key), .offset = number(text(epoch_key))}};
}

bool Ledger::hydrated() const {
  return entries_.contains(hydrated_key);
}

bool Ledger::spent(std::uint64_t witnessed) const {
  return entries_.contains(spent_key) && (witnessed == 0 || !hydrated());
}

std::string Ledger::run_id() const {
  return text(run_id_key);
}

Tally Ledger::tally() const {
  Tally tally;
  for (const auto& [table, volume] : section(entries_, tally_prefix)) {
    tally[table] = volume_in(volume);
  }
  return tally;
}

std::uint64_t Ledger::generation() const {
  return number(text(generation_key));
}

std::optional<Restart> Ledger::restart_of(std::string_view table) const {
  for (const std::string_view scope : {table, std::string_view()}) {
    if (const std::string noted = text(std::string(reset_prefix).append(scope)); !noted.empty()) {
      return Restart{.at = WallTime(Duration(number(noted))),
                     .start = noted.ends_with("present") ? Start::present : Start::beginning};
    }
  }
  return std::nullopt;
}

bool Ledger::has_left_behind(const JobPlan& plan) const {
  const std::string selections = text(selections_key);
  return !selections.starts_with(plan.selection) && selections.contains(plan.selection);
}

std::string Ledger::seal() const {
  return text(seal_key);
}

Result<> Ledger::admit(const JobPlan& plan, std::uint64_t witnessed) const {
  if (number(text(version_key)) > format_version) {
    return fail({.system = "sinkd",
                 .cause = fmt::format("the progress of '{}' has format version {}, and this "
                                      "release reads up to version {}",
                                      plan.name, text(version_key), format_version),
                 .hints = {"Run the newer release of sinkd that wrote it."},
                 .recovery = Recovery::needs_operator});
  }
  // Damage can pass for any of the other objections.
  const Result<> fitting = fits(plan, witnessed);
  const Result<> sealed = fitting ? fitting : verify_seal(plan);
  return sealed ? fitting : sealed;
}

Result<> Ledger::fits(const JobPlan& plan, std::uint64_t witnessed) const {
  if (generation() < witnessed) {
    return lost_progress(plan, entries_.contains(generation_key)
                                   ? "dates from before its last reset"
                                   : "is gone, although it has committed before");
  }
  for (const auto& [name, value] : fixed_settings(plan)) {
    const std::string committed = text(fixed_prefix + name);
    if (!committed.empty() && committed != value) {
      return fail({.system = "sinkd",
                   .cause = fmt::format("`{}` of '{}' was edited from '{}' to '{}' after it had "
                                        "committed",
                                        name, plan.name, committed, value),
                   .hints = {"Undo the edit, or give the job a new name.",
                             fmt::format("To start over under this name, run `sinkd reload "
                                         "--no-check`, then `sinkd {}`.",
                                         command_to_start_over(plan))},
                   .recovery = Recovery::needs_operator});
    }
  }
  return {};
}

Result<> Ledger::verify_seal(const JobPlan& plan) const {
  if (!entries_.empty() && seal() != seal_text(checksum_)) {
    return lost_progress(plan, "is corrupt: entries are damaged, altered or gone");
  }
  return {};
}

void Ledger::start_over(std::uint64_t witnessed) {
  const std::uint64_t next_generation = std::max(generation(), witnessed) + 1;
  checksum_ = 0;
  for (const auto& [key, value] : std::exchange(entries_, {})) {
    changes_[key] = std::nullopt;
    if (key.starts_with(stream_prefix)) {
      put(key, value);
    }
  }
  put(generation_key, std::to_string(next_generation));
}

Result<> Ledger::forget_table(const JobPlan& plan, std::string_view table) {
  bool known = false;
  for (const std::string_view connector : {source_prefix, destination_prefix}) {
    const std::string prefix = std::string(connector) + table_prefix(table);
    for (const auto& [key, value] : section(entries_, prefix)) {
      put(prefix + key, std::nullopt);
      known = true;
    }
  }
  if (!known) {
    return fail({.system = "sinkd",
                 .cause = fmt::format("'{}' has no progress for a table '{}'", plan.name, table),
                 .hints = {"Name it as SCHEMA.TABLE, in the database's letter case."},
                 .recovery = Recovery::needs_operator});
  }
  put(hydrated_key, std::nullopt);
  put(spent_key, std::nullopt);
  return {};
}

void Ledger::note_reset(const Reset& reset, WallTime now) {
  put(std::string(reset_prefix) + reset.table,
      fmt::format("{} {}", now.time_since_epoch().count(),
                  reset.start == Start::present ? "present" : "beginning"));
}

void Ledger::claim(const JobPlan& plan, const Owner& owner) {
  put(version_key, std::to_string(format_version));
  put(generation_key, std::to_string(std::max<std::uint64_t>(generation(), 1)));
  put(run_key, owner.run);
  put(machine_key, unless_empty(owner.machine));
  put(description_key, owner.description);
  put(state_dir_key, unless_empty(owner.state_dir));
  put(view_key, unless_empty(owner.view));
  put(board_key, unless_empty(owner.epoch.board));
  put(epoch_key, unless_empty(owner.epoch.board.empty() ? "" : std::to_string(owner.epoch.offset)));
  for (const auto& [name, value] : fixed_settings(plan)) {
    put(fixed_prefix + name, value);
  }
  if (const std::string earlier = text(selections_key);
      plan.shared && !earlier.starts_with(plan.selection)) {
    constexpr std::size_t remembered = 8;
    put(selections_key,
        (plan.selection + " " + earlier).substr(0, remembered * (plan.selection.size() + 1)));
  }
}

void Ledger::mark_hydrated() {
  put(hydrated_key, "true");
}

void Ledger::mark_spent() {
  put(spent_key, "true");
}

void Ledger::join_run(const std::string& id) {
  if (run_id() != id) {
    for (const auto& [table, volume] : tally()) {
      put(tally_prefix + table, std::nullopt);
    }
    put(run_id_key, id);
  }
}

void Ledger::count(const Tally& more) {
  for (auto [table, volume] : more) {
    volume += volume_in(text(tally_prefix + table));
    put(tally_prefix + table, fmt::format("{} {}", volume.messages, volume.bytes));
  }
}

void Ledger::record(const Delta& delta, std::string_view prefix) {
  for (const auto& [key, value] : delta) {
    put(std::string(prefix) + key, value);
  }
}

Delta Ledger::take_changes() {
  if (!changes_.empty()) {
    changes_[seal_key] = entries_[seal_key] = seal_text(checksum_);
  }
  return std::exchange(changes_, {});
}

std::string Ledger::text(std::string_view key) const {
  const auto entry = entries_.find(key);
  return entry == entries_.end() ? std::string() : entry->second;
}

void Ledger::put(const std::string& key, const std::optional<std::string>& value) {
  const auto old = entries_.find(key);
  if (old == entries_.end() ? !value : old->second == value) {
    return;
  }
  if (old != entries_.end()) {
    checksum_ -= checksum_of(key, old->second);
    entries_.erase(old);
  }
  if (value) {
    checksum_ += checksum_of(key, *value);
    entries_.emplace(key, *value);
  }
  changes_[key] = value;
}

}  // namespace sinkd
