#include "connectors/postgres/load/source.hpp"

#include "connectors/postgres/destination/describe.hpp"
#include "connectors/postgres/load/load.hpp"
#include "connectors/postgres/load/resumption.hpp"

namespace sinkd::postgres {
namespace {

class LoadSource final : public Source {
 public:
  LoadSource(Options options, JobContext job)
      : options_(std::move(options)), job_(std::move(job)) {}

  Checked check(Call& call) override {
    const Result<Inventory> inventory = inspect(call);
    if (!inventory) {
      return {.findings = findings_of({inventory.error()})};
    }
    note_result(*inventory);
    Checked checked{.findings = findings_of(inventory->problems)};
    for (const std::string& text : inventory->warnings) {
      checked.findings.push_back(warning(text));
    }
    for (const Item& item : inventory->items) {
      checked.tables.push_back(item.shape.table);
    }
    return checked;
  }

  Result<Tables> describe(const Tables& tables, Call& call) override {
    if (!options_.query || tables.empty()) {
      return postgres::describe(options_, tables, call);
    }
    Result<Session> session = connect(call);
    auto structure = session ? describe_columns(*session, result_, call) : fail(session.error());
    if (!structure) {
      return fail(structure.error());
    }
    Table table = *tables.front();
    table.structure = std::move(*structure);
    return Tables{std::make_shared<const Table>(std::move(table))};
  }

  Findings check_progress(const Progress& progress, Call& call) override {
    Result<Inventory> inventory = inspect(call);
    const Result<Delta> resumed =
        inventory ? resume(*inventory, progress, Start::beginning, options_, JobContext().log)
                  : fail(inventory.error());
    return resumed ? Findings() : findings_of({resumed.error()});
  }

  [[nodiscard]] Delta mark(const Reset& reset, const Progress& former) const override {
    return Bookmark::mark(reset, former);
  }

  Result<Opened> open(const Progress& progress, Start start, Call& call) override {
    Result<Opened> opened = load_.emplace(options_, job_).open(progress, start, call);
    if (opened) {
      note_result(load_->inventory());
    } else {
      load_.reset();
    }
    return opened;
  }

  Result<> read(Batch& batch, const Want& want, Call& call) override {
    return load_ ? load_->read(batch, want, call) : fail(passing_error("it is not open"));
  }

  Result<> acknowledge(const Delta& /*delta*/, Call& /*call*/) override { return {}; }

  Health tend(Call& /*call*/) override { return load_ ? load_->health() : last_health_; }

  void close() override {
    if (load_) {
      last_health_ = load_->health();
      last_health_.activity.clear();
      load_.reset();
    }
  }

 private:
  Result<Session> connect(Call& call) const {
    return Session::connect(options_.server, Session::Kind::sql, call);
  }

  Result<Inventory> inspect(Call& call) const {
    Result<Session> session = connect(call);
    return session ? Inventory::take(*session, options_, call) : fail(session.error());
  }

  void note_result(const Inventory& inventory) {
    result_.clear();
    if (options_.query && !inventory.items.empty()) {
      const Item& item = inventory.items.front();
      for (const std::size_t field : item.shape.fields) {
        result_.push_back(item.tracked.record.columns[field]);
      }
    }
  }

  Options options_;
  JobContext job_;
  std::optional<Load> load_;
  Health last_health_;
  std::vector<Declaration> result_;  ///< The query's columns, which no catalog has.
};

}  // namespace

std::unique_ptr<Source> make_load_source(Options options, const JobContext& job) {
  return std::make_unique<LoadSource>(std::move(options), job);
}

}  // namespace sinkd::postgres
