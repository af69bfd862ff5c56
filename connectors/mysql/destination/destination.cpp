#include "connectors/mysql/destination/destination.hpp"

#include "connectors/mysql/destination/foreman.hpp"
#include "connectors/mysql/destination/target_reader.hpp"

namespace sinkd::mysql {
namespace {

/// Tables are copied one at a time, and a commit may cut a transaction in two, so foreign keys do
/// not hold at every moment. Nor may they cascade: the source tells of every row.
constexpr auto writing_settings = R"(
  SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION',
    foreign_key_checks = 0, unique_checks = 1, sql_notes = 1, lock_wait_timeout = {0},
    innodb_lock_wait_timeout = {0}, wait_timeout = 60)";

constexpr auto limits_query = R"(
  SELECT @@max_allowed_packet, @@binlog_format = 'STATEMENT', @@innodb_flush_log_at_trx_commit IN (1, 3))";

class MysqlDestination final : public Destination {
 public:
  MysqlDestination(Settings settings, const JobContext& job)
      : settings_(std::move(settings)), job_(job.progress_key) {}

  Findings check(const Tables& tables, const Progress& defined, Call& call) override {
    const Result<Progress> progress = peek(call);
    if (!progress) {
      return {Finding::problem(progress.error())};
    }
    Findings findings = foreman(defined, call).check(tables);
    if (const Result<> usable = progress_->check(call); !usable) {
      findings.insert(findings.begin(), Finding::problem(usable.error()));
    }
    if (!is_durable_) {
      findings.push_back(
          warning("commits do not wait for the disk, so a power cut there may lose rows that the "
                  "source no longer has",
                  {"Run: SET GLOBAL innodb_flush_log_at_trx_commit = 1;"}));
    }
    return findings;
  }

  Result<Progress> peek(Call& call) override {
    const Result<> connected = connect(call);
    return connected ? progress_->read(call) : fail(connected.error());
  }

  Result<Progress> open(Call& call) override {
    const Result<> connected = connect(call);
    return connected ? progress_->claim(call) : fail(connected.error());
  }

  Result<Delta> define(const Tables& tables, const Progress& defined, Call& call) override {
    return foreman(defined, call).define(tables, *writer_);
  }

  Result<Written> write(const Batch& batch, Call& call) override {
    return writer_->write(batch, call);
  }

  Result<> commit(const Delta& delta, Call& call) override { return writer_->commit(delta, call); }

  Result<Delta> complete(const Tables& tables, Stage stage, const Progress& defined,
                         Call& call) override {
    return settings_.appends ? Delta() : foreman(defined, call).complete(tables, stage, *writer_);
  }

  Result<> maintain(Call& call) override {
    const Result<> claimed = progress_->verify(call);
    return claimed ? writer_->verify(call) : claimed;
  }

 private:
  Result<> connect(Call& call) {
    if (writer_) {
      return {};
    }
    constexpr auto doing = "set up the connection";
    Result<Session> session = Session::connect(settings_.server, call);
    Result<Answer> limits =
        session ? session->ask_one(doing, limits_query, call) : fail(session.error());
    if (!limits) {
      return fail(limits.error());
    }
    session_ = std::move(*session);
    const std::uint64_t largest_statement = limits->number();
    const auto seconds = std::max<std::int64_t>(
        std::chrono::floor<std::chrono::seconds>(call.patience() / 2).count(), 1);
    Names settings{fmt::format(writing_settings, seconds)};
    if (!limits->flag()) {
      // Without gap locks, jobs that share the progress table do not wait for each other.
      settings.emplace_back("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
    }
    is_durable_ = limits->flag();
    writer_.emplace(*session_, settings_, progress_.emplace(*session_, job_),
                    largest_statement - 1);
    return session_->run_all(doing, settings, call);
  }

  Foreman foreman(const Progress& defined, Call& call) {
    return {*session_, settings_, *progress_, defined, call};
  }

  Settings settings_;
  std::string job_;
  std::optional<Session> session_;
  std::optional<ProgressTable> progress_;
  std::optional<Writer> writer_;
  bool is_durable_ = false;
};

}  // namespace

DestinationPlan plan_destination(const config::JobEntry& entry, const Server& server,
                                 const std::string& id_prefix) {
  const Settings::Dialect dialect{.product = "MySQL",
                                  .usual_schema = server.database,
                                  .usual_table = "{table}",
                                  .longest_name = longest_name};
  const Settings settings{Settings::read(entry, dialect), server, entry.source.provisional};
  DestinationPlan plan = settings.plan("mysql", id_prefix);
  plan.make = [settings](const JobContext& job) {
    return std::make_unique<MysqlDestination>(settings, job);
  };
  plan.audit = [settings](const JobContext& job) {
    return sql::make_audit(settings, "mysql", job.node, make_target_reader(settings.server, job));
  };
  return plan;
}

Result<Progress> peek_progress(const Server& server, const JobContext& job, Call& call) {
  Result<Session> session = Session::connect(server, call);
  return session ? ProgressTable(*session, job.progress_key).read(call) : fail(session.error());
}

Result<> release_progress(const Server& server, const JobContext& job, Call& call) {
  Result<Session> session = Session::connect(server, call);
  return session ? ProgressTable(*session, job.progress_key).release(call) : fail(session.error());
}

}  // namespace sinkd::mysql
