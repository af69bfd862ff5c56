#include "connectors/postgres/load/source.hpp"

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
    Checked checked{.findings = findings_of(inventory->problems)};
    for (const std::string& text : inventory->warnings) {
      checked.findings.push_back(warning(text));
    }
    for (const Item& item : inventory->items) {
      checked.tables.push_back(item.shape.table);
    }
    return checked;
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
    if (!opened) {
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
  Result<Inventory> inspect(Call& call) const {
    Result<Session> session = Session::connect(options_.server, Session::Kind::sql, call);
    return session ? Inventory::take(*session, options_, call) : fail(session.error());
  }

  Options options_;
  JobContext job_;
  std::optional<Load> load_;
  Health last_health_;
};

}  // namespace

std::unique_ptr<Source> make_load_source(Options options, const JobContext& job) {
  return std::make_unique<LoadSource>(std::move(options), job);
}

}  // namespace sinkd::postgres
