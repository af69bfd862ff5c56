#include "connectors/mysql/source/source.hpp"

#include "connectors/mysql/source/capture.hpp"
#include "connectors/mysql/source/load.hpp"
#include "connectors/mysql/source/prerequisites.hpp"
#include "connectors/mysql/structure/describe.hpp"

namespace sinkd::mysql {
namespace {

/// Each look costs a connection.
constexpr Duration look_interval_while_closed = std::chrono::seconds(5);

class MysqlSource final : public Source {
 public:
  MysqlSource(Options options, JobContext job)
      : options_(std::move(options)), job_(std::move(job)) {}

  Checked check(Call& call) override {
    const auto link = Link::connect(options_, job_, call);
    return link ? check_source(**link, call)
                : Checked{.findings = {Finding::problem(link.error())}};
  }

  Result<Tables> describe(const Tables& tables, Call& call) override {
    return mysql::describe(options_, bookmark_, tables, call);
  }

  Findings check_progress(const Progress& progress, Call& call) override {
    const Result<Bookmark> bookmark = Bookmark::parse(progress);
    if (bookmark && (options_.is_load || bookmark->server.empty())) {
      return {};
    }
    const auto link = bookmark ? Link::connect(options_, job_, call) : fail(bookmark.error());
    const auto server = link ? ServerState::read((*link)->control, call) : fail(link.error());
    const auto found = server
                           ? find_again(bookmark->position, bookmark->server, *server, **link, call)
                           : fail(server.error());
    return found ? Findings() : Findings{Finding::problem(found.error())};
  }

  [[nodiscard]] Delta mark(const Reset& reset, const Progress& /*former*/) const override {
    return Bookmark::mark(reset);
  }

  Result<Opened> open(const Progress& progress, Start start, Call& call) override {
    close();
    Result<Bookmark> bookmark = Bookmark::parse(progress);
    auto link = bookmark ? Link::connect(options_, job_, call) : fail(bookmark.error());
    if (!link) {
      return fail(link.error());
    }
    bookmark_ = std::move(*bookmark);
    durable_ = bookmark_.position.place;
    link_ = std::move(*link);
    if (options_.is_load) {
      attempt_ = std::make_unique<Load>(*link_, bookmark_);
    } else {
      attempt_ = std::make_unique<Capture>(*link_, bookmark_);
    }
    Result<Opened> opened = attempt_->open(start, call);
    if (!opened) {
      close();
      return opened;
    }
    std::erase_if(opened->delta, [&](const auto& entry) {
      return progress.contains(entry.first) && progress.at(entry.first) == entry.second;
    });
    return opened;
  }

  Result<> read(Batch& batch, const Want& want, Call& call) override {
    if (!attempt_) {
      return fail(passing_error("it is not open"));
    }
    if (filled_) {
      // A stop only asks for an early return, and must not break off a query.
      Call unstoppable(call.patience(), {}, std::bind_front(&Call::moved, &call));
      filled_ = attempt_->fill(batch, want, call.stop_token(), unstoppable);
    }
    if (!filled_ && batch.rows.empty()) {
      return filled_;
    }
    attempt_->conclude(batch, want);
    return {};
  }

  Result<> acknowledge(const Delta& delta, Call& /*call*/) override {
    durable_ = Bookmark::place_in(delta).value_or(durable_);
    return {};
  }

  Health tend(Call& call) override {
    if (attempt_) {
      health_ = attempt_->health();
    }
    if (!options_.is_load && !durable_.file.empty() &&
        (attempt_ || std::chrono::steady_clock::now() >= look_due_)) {
      look_at_binlogs(call);
      health_.lag_bytes = binlogs_.bytes_after(attempt_ ? attempt_->lags_from(durable_) : durable_);
    }
    return health_;
  }

  void close() override {
    attempt_.reset();
    link_.reset();
    watcher_.reset();
    filled_ = {};
    health_.activity.clear();
  }

 private:
  /// On a session of its own, since `tend` may give up in mid-statement. Then the last sizes stand.
  void look_at_binlogs(Call& call) {
    if (!watcher_) {
      if (Result<Session> session = Session::connect(options_.server, call)) {
        watcher_ = std::move(*session);
      }
    }
    Result<Binlogs> binlogs = watcher_ ? Binlogs::read(*watcher_, call) : fail(Error());
    if (!binlogs || !attempt_) {
      watcher_.reset();
    }
    binlogs_ = std::move(binlogs).value_or(binlogs_);
    look_due_ = std::chrono::steady_clock::now() + look_interval_while_closed;
  }

  Options options_;
  JobContext job_;
  Bookmark bookmark_;
  std::unique_ptr<Link> link_;
  std::unique_ptr<Attempt> attempt_;
  Result<> filled_;  ///< A failure waits for the rows before it to be handed over.

  Place durable_;
  std::optional<Session> watcher_;
  Binlogs binlogs_;
  Health health_;
  Instant look_due_;
};

}  // namespace

std::unique_ptr<Source> make_source(Options options, const JobContext& job) {
  return std::make_unique<MysqlSource>(std::move(options), job);
}

}  // namespace sinkd::mysql
