#include "tests/unit/verify/world.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

namespace sinkd::verify {
namespace {

class MemorySource final : public Rereading {
 public:
  explicit MemorySource(World& world) : world_(world) {}

  Result<Tables> open(const std::vector<std::string>& /*skipped*/, Call& /*call*/) override {
    world_.on_snapshot();
    Table table{.name = "t", .system = world_.files.empty() ? "memory" : ""};
    for (const std::string& field : world_.holding.fields) {
      table.columns.push_back({.name = field});
    }
    table.key = world_.holding.key;
    all_.tables = {std::make_shared<const Table>(std::move(table))};
    for (const World::Values& row : world_.rows) {
      add(row, 0);
    }
    for (const World::File& file : world_.files) {
      const std::string id = std::to_string(all_.origins.size());
      all_.origins.push_back({.id = id, .name = "log" + id});
      for (std::size_t offset = 0; offset < file.lines.size(); ++offset) {
        add({file.lines[offset], "log"}, offset);
      }
    }
    all_.hydrated = true;
    return all_.tables;
  }

  Result<> read(Batch& batch, Call& /*call*/) override {
    batch = all_;
    return {};
  }
  [[nodiscard]] Standing standing(const Origin& origin) const override {
    return world_.files[std::stoul(origin.id)].standing;
  }
  [[nodiscard]] std::uint64_t rows_estimated() const override { return 0; }

 private:
  void add(const World::Values& values, std::uint64_t position) {
    all_.rows.push_back({.position = position,
                         .origin = static_cast<std::uint32_t>(all_.origins.size() - 1),
                         .after = static_cast<std::uint32_t>(all_.cells.size())});
    for (const std::string& value : values) {
      all_.cells.push_back(all_.store(value));
    }
  }

  World& world_;
  Batch all_;
};

class MemoryAudit final : public Audit {
 public:
  explicit MemoryAudit(World& world) : world_(world) {}

  Result<std::vector<Holding>> open(const Tables& /*tables*/, const Progress& /*defined*/,
                                    Call& /*call*/) override {
    return std::vector{world_.holding};
  }

  std::span<const Kept> render(std::size_t /*table*/, const Batch& batch, const Row& row) override {
    rendered_.clear();
    for (const Cell cell : batch.after(row)) {
      rendered_.push_back(Kept::of(batch.text(cell)));
    }
    return rendered_;
  }

  Result<> scan(Register& found, Call& /*call*/) override {
    std::uint64_t order = 0;
    for (const World::Record& record : world_.records) {
      std::vector<Kept> values(record.values.size());
      std::ranges::transform(record.values, values.begin(), [](const std::string& value) {
        return value == "?" ? Kept{.state = Kept::State::unchanged} : Kept::of(value);
      });
      ++order;
      found.add(0, {.act = record.act, .values = values, .order = order, .moment = order});
    }
    return {};
  }

  [[nodiscard]] std::string show(std::size_t /*table*/, std::size_t /*field*/,
                                 std::string_view bytes) const override {
    return std::string(bytes);
  }

 private:
  World& world_;
  std::vector<Kept> rendered_;
};

/// All but a look at the progress fails the test.
class Untouchable final : public Destination {
 public:
  explicit Untouchable(const World& world) : world_(world) {}

  Result<Progress> peek(Call& /*call*/) override {
    return Progress{{"job/hydrated", "true"}, {"job/seal", std::to_string(world_.commits)}};
  }
  Findings check(const Tables&, const Progress&, Call&) override { return {}; }
  Result<Progress> open(Call&) override { return touched(); }
  Result<Delta> define(const Tables&, const Progress&, Call&) override { return touched(); }
  Result<Written> write(const Batch&, Call&) override { return touched(); }
  Result<> commit(const Delta&, Call&) override { return touched(); }
  Result<> maintain(Call&) override { return touched(); }

 private:
  static std::unexpected<Error> touched() {
    ADD_FAILURE() << "the destination was touched";
    return fail({});
  }

  const World& world_;
};

}  // namespace

Report World::compared() {
  JobPlan plan{.start = start};
  plan.source.has_tables = plan.source.has_changes = files.empty();
  plan.source.reread = [&](auto&&...) { return std::make_unique<MemorySource>(*this); };
  plan.destination.make = [&](auto&&...) { return std::make_unique<Untouchable>(*this); };
  plan.destination.audit = [&](auto&&...) { return std::make_unique<MemoryAudit>(*this); };
  const auto catch_up = [&] {
    on_catch_up();
    return Result<std::string>("");
  };
  Meter meter;
  const Result<Report> report =
      compare(plan, {},
              {.catch_up = catch_up,
               .rejections = rejections,
               .scratch = {.folder = testing::TempDir(), .run_bytes = 2048, .fan_in = 4},
               .thoroughness = std::chrono::hours(1)},
              meter);
  EXPECT_TRUE(report) << report.error().text();
  return report.value_or(Report());
}

std::vector<std::string> World::differences() {
  std::vector<std::string> texts;
  Report report = compared();
  for (const Difference& it : report.tables["t"].differences) {
    texts.push_back(fmt::format("{} {}{}", name_of(it.kind), it.record,
                                it.count > 1 ? fmt::format(" x{}", it.count) : ""));
  }
  return texts;
}

std::uint64_t World::uncompared() {
  Report report = compared();
  EXPECT_EQ(report.differences(), 0);
  std::uint64_t sum = 0;
  for (const auto& [why, count] : report.tables["t"].uncompared) {
    sum += count;
  }
  return sum;
}

}  // namespace sinkd::verify
