#include "connectors/postgres/destination/destination.hpp"

#include "connectors/postgres/destination/check.hpp"
#include "connectors/postgres/destination/foreman.hpp"
#include "connectors/postgres/destination/link.hpp"
#include "connectors/postgres/destination/target_reader.hpp"

namespace sinkd::postgres::into {
namespace {

class PostgresDestination final : public Destination {
 public:
  PostgresDestination(Settings settings, const JobContext& job)
      : settings_(std::move(settings)), progress_key_(job.progress_key), log_(job.log) {}

  Findings check(const Tables& tables, const Progress& defined, Call& call) override {
    Result<> ready = progress_ ? Result<>() : read_progress(call);
    ready =
        ready ? session_->run("check", "BEGIN READ ONLY; SET LOCAL search_path = ''", call) : ready;
    const Result<Site> site =
        ready ? Site::inspect(*session_, settings_, tables, defined, progress_->made(), call)
              : fail(ready.error());
    if (!site) {
      return {Finding::problem(site.error())};
    }
    Findings findings = check_site(*session_, *site, settings_, progress_->made(), call);
    if (const Result<> usable = progress_->usable(); !usable) {
      findings.insert(findings.begin(), Finding::problem(usable.error()));
    }
    progress_.reset();
    session_.reset();
    return findings;
  }

  Result<Progress> peek(Call& call) override {
    const Result<> read = read_progress(call);
    return read ? Result<Progress>(progress_->take_progress()) : fail(read.error());
  }

  Result<Progress> open(Call& call) override {
    Result<> opened = read_progress(call);
    opened = opened ? progress_->claim(*session_, call) : opened;
    if (!opened) {
      return fail(opened.error());
    }
    writer_.emplace(*session_, settings_);
    return progress_->take_progress();
  }

  Result<Delta> define(const Tables& tables, const Progress& defined, Call& call) override {
    return foreman(tables, defined, call).define();
  }

  Result<Written> write(const Batch& batch, Call& call) override {
    return writer_->write(batch, call);
  }

  Result<> commit(const Delta& delta, Call& call) override {
    Result<> committed = writer_->verify(false, call);
    committed = committed ? progress_->commit(*session_, delta, call) : committed;
    // The commit may have cut one of the source's transactions in two, and the next may not.
    if (!committed && writer_->entangled() && session_->sqlstate().starts_with("23")) {
      committed.error().recovery = Recovery::retry;
    }
    return committed;
  }

  Result<Delta> complete(const Tables& tables, Stage stage, const Progress& defined,
                         Call& call) override {
    return settings_.appends ? Delta() : foreman(tables, defined, call).complete(stage);
  }

  Result<> maintain(Call& call) override {
    const Result<> claimed = progress_->verify(*session_, call);
    return claimed ? writer_->verify(true, call) : claimed;
  }

 private:
  Result<> read_progress(Call& call) {
    if (!session_) {
      Result<Session> session = connect_to_write(settings_.server, call);
      if (!session) {
        return fail(session.error());
      }
      session_ = std::move(*session);
    }
    const std::string& schema = settings_.table.schema;
    Result<ProgressTable> progress = ProgressTable::read(
        *session_, progress_key_, schema.contains('{') ? usual_schema : schema, call);
    if (!progress) {
      return fail(progress.error());
    }
    progress_ = std::move(*progress);
    return {};
  }

  Foreman foreman(const Tables& tables, const Progress& defined, Call& call) {
    return Foreman({.session = *session_,
                    .progress = *progress_,
                    .writer = *writer_,
                    .settings = settings_,
                    .log = log_},
                   tables, defined, call);
  }

  Settings settings_;
  std::string progress_key_;
  Log log_;
  std::optional<Session> session_;
  std::optional<ProgressTable> progress_;
  std::optional<Writer> writer_;
};

}  // namespace

DestinationPlan plan(const config::JobEntry& entry, const Server& server,
                     const std::string& id_prefix) {
  const Settings::Dialect dialect{.product = "PostgreSQL",
                                  .usual_schema = usual_schema,
                                  .usual_table = "{schema}.{table}",
                                  .longest_name = longest_name};
  const Settings settings{Settings::read(entry, dialect), server};
  DestinationPlan plan = settings.plan("postgres", id_prefix);
  plan.make = [settings](const JobContext& job) {
    return std::make_unique<PostgresDestination>(settings, job);
  };
  plan.audit = [settings](const JobContext& job) {
    return sinkd::sql::make_audit(settings, "postgres", job.node,
                                  make_target_reader(settings.server));
  };
  return plan;
}

Result<Progress> peek(const Server& server, const JobContext& job, Call& call) {
  Result<Session> session = Session::connect(server, Session::Kind::sql, call);
  Result<ProgressTable> table =
      session ? ProgressTable::read(*session, job.progress_key, usual_schema, call)
              : fail(session.error());
  return table ? Result<Progress>(table->take_progress()) : fail(table.error());
}

Result<> release(const Server& server, const JobContext& job, Call& call) {
  Result<Session> session = connect_to_write(server, call);
  const Result<ProgressTable> table =
      session ? ProgressTable::read(*session, job.progress_key, usual_schema, call)
              : fail(session.error());
  return table ? table->release(*session, call) : fail(table.error());
}

}  // namespace sinkd::postgres::into
