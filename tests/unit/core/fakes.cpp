#include "tests/unit/core/fakes.hpp"

#include <utility>

namespace sinkd {
namespace {

/// Does what the script says for this call, with `effect` as the call's real work.
Result<> play(
    FakeSystems& systems, const std::string& call, const std::function<void()>& effect = [] {}) {
  const auto scripted = systems.faults.extract(call);
  if (!scripted && !systems.broken.contains(call)) {
    effect();
    return {};
  }
  if (scripted && scripted.mapped() == Fault::apply_then_fail) {
    effect();
  } else if (scripted && scripted.mapped() == Fault::hang) {
    systems.loop.block_until([] { return false; });
  }
  const bool lasting = scripted && scripted.mapped() == Fault::refuse;
  return fail({.system = "fake",
               .cause = call + " failed",
               .hints = {"Mend it."},
               .recovery = lasting ? Recovery::needs_operator : Recovery::retry});
}

class FakeSource final : public Source {
 public:
  FakeSource(FakeSystems& systems, ManualLoop& loop) : systems_(systems), loop_(loop) {}

  Checked check(Call& /*call*/) override { return {.tables = {table()}}; }

  Result<Opened> open(const Progress& progress, Start start, Call& /*call*/) override {
    const std::size_t first = start == Start::present ? systems_.lines.size() : 0;
    if (systems_.announces && !progress.contains("begun")) {
      return Opened{.delta = {{"begun", std::to_string(first)}}, .again = true};
    }
    const bool is_new = !progress.contains("next");
    systems_.slots_made += is_new ? 1 : 0;
    next_ =
        is_new && !systems_.announces ? first : std::stoul(progress.at(is_new ? "begun" : "next"));
    head_at_open_ = systems_.lines.size();
    return Opened{.tables = {table()}, .delta = {{"next", std::to_string(next_)}}};
  }

  Result<> read(Batch& batch, const Want& want, Call& call) override {
    batch.tables = {table()};
    batch.origins = {{.id = "log-1", .name = "app.log"}};
    const auto held_back = [&systems = systems_](std::size_t line) {
      return systems.provisional && line < systems.lines.size() && systems.lines[line] == "slow";
    };
    while (next_ < systems_.lines.size() && !held_back(next_) &&
           batch.rows.size() < want.max_rows && batch.bytes.size() < want.max_bytes) {
      batch.rows.push_back(
          {.position = next_, .after = static_cast<std::uint32_t>(batch.cells.size())});
      batch.cells.push_back(batch.store(systems_.lines[next_]));
      batch.delta["next"] = std::to_string(++next_);
    }
    batch.drained = next_ == systems_.lines.size();
    batch.hydrated = next_ >= head_at_open_;
    batch.provisional = systems_.provisional && !batch.hydrated;
    batch.reached = batch.drained ? want.probe : 0;
    batch.obstacle = systems_.obstacle;
    const bool news = std::exchange(told_, batch.reached) != batch.reached || batch.obstacle;
    if (batch.rows.empty() && !news) {
      loop_.block_until(
          [&systems = systems_, held_back, seen = next_, stop = call.stop_token()] {
            return (systems.lines.size() > seen && !held_back(seen)) || stop.stop_requested();
          },
          loop_.now() + std::max(want.wait, Duration(held_back(next_) ? 100 : 0)));
    }
    return play(systems_, "read");
  }

  Result<> acknowledge(const Delta& delta, Call& /*call*/) override {
    return play(systems_, "acknowledge",
                [&] { systems_.acknowledged = std::stoul(delta.at("next").value_or("")); });
  }

  Health tend(Call& /*call*/) override {
    ++systems_.tended;
    return {.lag_bytes = systems_.lines.size() - systems_.acknowledged,
            .doubts = systems_.doubts,
            .losses = systems_.losses};
  }

  void close() override { told_.reset(); }

 private:
  [[nodiscard]] TableRef table() const {
    return std::make_shared<Table>(Table{.name = "lines", .columns = {{.name = systems_.column}}});
  }

  FakeSystems& systems_;
  ManualLoop& loop_;
  std::size_t next_ = 0;
  std::size_t head_at_open_ = 0;
  std::optional<std::uint64_t> told_;
};

class FakeDestination final : public Destination {
 public:
  explicit FakeDestination(FakeSystems& systems) : systems_(systems) {}

  Findings check(const Tables& /*tables*/, const Progress& /*defined*/, Call& /*call*/) override {
    return {};
  }

  Result<Progress> peek(Call& /*call*/) override { return progress_unless(play(systems_, "peek")); }

  Result<Progress> open(Call& /*call*/) override {
    return progress_unless(play(systems_, "open", [this] { writer_ = ++systems_.writer; }));
  }

  Result<Delta> define(const Tables& tables, const Progress& defined, Call& /*call*/) override {
    systems_.definitions.push_back(tables.at(0)->columns.at(0).name + " after " +
                                   std::to_string(systems_.records.size()));
    const std::string key = table_prefix("lines") + "topic";
    systems_.topics_made += defined.contains(key) ? 0 : 1;
    return Delta{{key, "1"}};
  }

  Result<Written> write(const Batch& batch, Call& /*call*/) override {
    Written written;
    for (std::size_t index = 0; index < batch.rows.size(); ++index) {
      const std::string_view line = batch.text(batch.after(batch.rows[index]).front());
      if (line.starts_with(FakeSystems::poison)) {
        written.refusals.push_back({.row = index, .reason = "it is poison"});
      } else {
        staged_.emplace_back(line);
        ++written.messages;
        written.bytes += line.size();
      }
    }
    const Result<> played = play(systems_, "write");
    return played ? Result<Written>(written) : fail(played.error());
  }

  Result<> commit(const Delta& delta, Call& /*call*/) override {
    if (writer_ != systems_.writer) {
      return fail({.system = "fake", .cause = "fenced"});
    }
    return play(systems_, "commit", [&] {
      systems_.commit_sizes.push_back(staged_.size());
      std::ranges::move(std::exchange(staged_, {}), std::back_inserter(systems_.records));
      apply_delta(systems_.progress, delta);
    });
  }

  Result<Delta> complete(const Tables& /*tables*/, Stage stage, const Progress& /*defined*/,
                         Call& /*call*/) override {
    const Result<> played = play(systems_, "complete", [&] {
      systems_.completions.push_back((stage == Stage::copied ? "copied " : "finished ") +
                                     std::to_string(systems_.records.size()));
    });
    return played ? Result<Delta>() : fail(played.error());
  }

  Result<> maintain(Call& /*call*/) override { return play(systems_, "maintain"); }

 private:
  [[nodiscard]] Result<Progress> progress_unless(const Result<>& played) const {
    return played ? Result<Progress>(systems_.progress) : fail(played.error());
  }

  FakeSystems& systems_;
  int writer_ = 0;
  std::vector<std::string> staged_;
};

}  // namespace

JobPlan FakeSystems::plan(const std::string& name, ManualLoop& daemon_loop) {
  return {.name = name,
          .source = {.system = "log",
                     .per_node = true,
                     .make =
                         [this, &daemon_loop](const JobContext&, std::unique_ptr<Source>) {
                           return std::make_unique<FakeSource>(*this, daemon_loop);
                         }},
          .destination = {.system = "fake",
                          .fixed = {{"topic", name}},
                          .make =
                              [this](const JobContext&) {
                                return std::make_unique<FakeDestination>(*this);
                              }},
          .commit_interval = std::chrono::seconds(1)};
}

}  // namespace sinkd
