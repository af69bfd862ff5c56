#include "connectors/iceberg/destination.hpp"

#include <algorithm>

#include "connectors/formats/stand_ins.hpp"
#include "connectors/iceberg/delivery/preparation.hpp"
#include "connectors/iceberg/delivery/publish.hpp"
#include "connectors/iceberg/maintenance/keeper.hpp"
#include "connectors/iceberg/table/errors.hpp"
#include "core/model/structure.hpp"

namespace sinkd::iceberg {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t bytes_to_unload = 4 << 20;
/// If the scratch disk takes nothing, commits are made this small instead.
constexpr std::size_t most_bytes_in_memory = 32 << 20;
constexpr std::size_t most_keys = 400'000;
constexpr std::size_t most_partitions = 4000;
constexpr std::uint64_t bytes_of_a_backlog = 64 << 20;
constexpr std::size_t tables_a_probe = 20;
constexpr Duration least_quiet = std::chrono::seconds(5);
constexpr Duration least_time_to_tidy = std::chrono::seconds(3);

bool has_unproven_key(const Table& table) {
  return !table.key.empty() && table.structure &&
         std::ranges::none_of(table.structure->parts, &Structure::Part::is_key);
}

Finding unproven_key_warning(const Table& table) {
  return {.severity = Severity::warning,
          .text = fmt::format(
              "{}: rows of '{}' that share its `key`, if only within a statement, become one",
              system_name, printable(table.full_name())),
          .hints = {"Make sure that it has a unique index which is not deferrable."}};
}

/// A commit writes a parcel for each table, names them all in the control table together with the
/// progress, and only then publishes each. If it ends before that, the next `open` does.
class IcebergDestination final : public Destination {
 public:
  IcebergDestination(Settings settings, const JobContext& job)
      : settings_(std::move(settings)),
        session_(settings_.connection, job),
        spool_(job.scratch_dir) {
    session_.has_every_row = settings_.has_snapshot;
  }

  Findings check(const Tables& tables, const Progress& defined, Call& call) override {
    const auto module = formats::load_parquet();
    Result<> usable = module ? session_.catalog->check(call) : fail(module.error());
    usable = usable ? refuse_shared_tables(tables) : usable;
    if (!usable) {
      return {Finding::problem(usable.error())};
    }
    Findings findings;
    for (const TableRef& table : tables) {
      if (const Result<> fine = Preparation(session_, settings_, table, call).rehearse(defined);
          !fine) {
        findings.push_back(Finding::problem(fine.error()));
      } else if (settings_.marks_operations() && !table->whole_rows_statement.empty()) {
        findings.push_back(formats::partial_updates_warning(system_name, *table));
      } else if (settings_.mirrors() && settings_.chooses_keys && has_unproven_key(*table)) {
        findings.push_back(unproven_key_warning(*table));
      }
    }
    return findings;
  }

  Result<Progress> peek(Call& call) override { return control_.peek(call); }

  Result<Progress> open(Call& call) override {
    for (const char* const step : Keeper::steps) {
      session_.job.upkeep.add(step, {});
    }
    const auto module = formats::load_parquet();
    Result<Progress> progress = module ? control_.claim(call) : fail(module.error());
    const Result<> settled = progress ? publish_unsettled(session_, control_, call) : Result<>();
    // `define` fails if the job still needs that table, and a reset must get this far.
    if (!settled) {
      session_.job.log(LogLevel::debug, "cannot finish the last commit: " + settled.error().cause);
    }
    return progress;
  }

  Result<Delta> define(const Tables& tables, const Progress& defined, Call& call) override {
    if (const Result<> apart = refuse_shared_tables(tables); !apart) {
      return fail(apart.error());
    }
    Delta delta;
    for (const TableRef& table : tables) {
      auto target =
          Preparation(session_, settings_, table, call).run(control_, spool_, defined, delta);
      if (!target) {
        return fail(fenced_or(target.error(), call));
      }
      Post& post = posts_[table->full_name()];
      post.target = std::move(*target);
      if (settings_.maintenance && !post.keeper) {
        post.keeper.emplace(*settings_.maintenance, settings_.copies_on_write);
      }
    }
    return delta;
  }

  Result<Written> write(const Batch& batch, Call& call) override {
    Written written;
    std::vector<Target*> targets(batch.tables.size());
    for (std::span<const Row> rows = batch.rows; !rows.empty();) {
      const std::span<const Row> run = formats::first_run(rows, rows.size());
      Target*& target = targets[run.front().table];
      target = target != nullptr
                   ? target
                   : posts_.at(batch.tables[run.front().table]->full_name()).target.get();
      target->staging().add(batch, run, written);
      rows = rows.subspan(run.size());
    }
    staged_bytes_ += written.bytes;
    Weight weight;
    for (const auto& [source, post] : posts_) {
      weight += post.target->weight();
    }
    Result<> unloaded = unload(weight.bytes_in_memory, call);
    if (unloaded && spool_.failure() && weight.bytes_in_memory > most_bytes_in_memory) {
      unloaded = fail(*spool_.failure());
    }
    if (!unloaded) {
      return fail(unloaded.error());
    }
    written.full =
        spool_.failure() || weight.keys >= most_keys || weight.partitions >= most_partitions;
    return written;
  }

  Result<> commit(const Delta& delta, Call& call) override {
    const Instant began = Clock::now();
    std::vector<Receipt> receipts;
    for (auto& [source, post] : posts_) {
      if (!post.target->has_staged()) {
        continue;
      }
      const Receipt* const last = control_.receipt_for(post.target->name());
      const Result<Head> head = post.target->inspect(session_, last, call);
      Result<Receipt> receipt = head ? post.target->seal(*head, last) : fail(head.error());
      if (!receipt) {
        return fail(fenced_or(receipt.error(), call));
      }
      receipts.push_back(std::move(*receipt));
      post.committed_at = began;
    }
    spool_.clear();
    Result<> done = control_.commit(delta, receipts, call);
    for (auto receipt = receipts.begin(); receipt != receipts.end() && done; ++receipt) {
      done = settle(session_, control_, *receipt, call);
    }
    has_backlog_ = std::exchange(staged_bytes_, 0) >= bytes_of_a_backlog;
    commit_took_ = std::chrono::ceil<Duration>(Clock::now() - began);
    return done ? done : fail(fenced_or(done.error(), call));
  }

  /// Tends the tables that have had a commit, and every so often probes some of the others in turn.
  Result<> maintain(Call& call) override {
    const Instant now = Clock::now();
    std::vector<Post*> due(posts_.size());
    std::ranges::transform(posts_, due.begin(), [](auto& entry) { return &entry.second; });
    std::ranges::sort(due, {}, &Post::tended_at);
    const auto idle = std::ranges::stable_partition(due, &Post::has_news);
    const bool probes = idle.size() == due.size() || now - probed_at_ >= call.patience() / 2;
    const auto skipped =
        idle.begin() + std::min<std::ptrdiff_t>(probes ? tables_a_probe : 0, std::ssize(idle));
    due.erase(skipped, due.end());
    std::ranges::sort(due, {}, &Post::tended_at);
    probed_at_ = probes ? now : probed_at_;

    Result<> fine = probes ? control_.confirm(call) : Result<>();
    // To keep up, maintenance needs time in proportion to the commits that make its work.
    const Instant deadline = now + std::max(least_time_to_tidy, 3 * commit_took_);
    for (auto post = due.begin(); post != due.end() && fine && Clock::now() < deadline; ++post) {
      fine = tend(**post, deadline, call);
    }
    return fine ? fine : fail(fenced_or(fine.error(), call));
  }

 private:
  /// All that belongs to one of the source's tables.
  struct Post {
    std::unique_ptr<Target> target;
    std::optional<Keeper> keeper;
    Instant committed_at = Clock::now();
    Instant tended_at;

    [[nodiscard]] bool has_news() const { return committed_at > tended_at; }
  };

  [[nodiscard]] Result<> refuse_shared_tables(const Tables& tables) const {
    std::map<std::string, std::string> sources;
    for (const auto& [source, post] : posts_) {
      sources[post.target->name().text()] = source;
    }
    for (const TableRef& table : tables) {
      const Identifier name = settings_.placement_of(*table).table;
      const std::string& first = sources.emplace(name.text(), table->full_name()).first->second;
      if (first != table->full_name()) {
        return fail(
            table_error(name,
                        fmt::format("would take both '{}' and '{}'", printable(first),
                                    printable(table->full_name())),
                        {"Put {schema} and {table} in `table`, or name each in `overrides`."}));
      }
    }
    return {};
  }

  Result<> unload(std::size_t bytes_in_memory, Call& call) {
    Result<> done;
    for (auto& [source, post] : posts_) {
      done = done && bytes_in_memory >= bytes_to_unload ? post.target->unload(bytes_in_memory, call)
                                                        : done;
    }
    return done;
  }

  Result<> tend(Post& post, Instant deadline, Call& call) {
    Target& target = *post.target;
    Result<Head> head = target.inspect(session_, control_.receipt_for(target.name()), call);
    if (!head) {
      return fail(head.error());
    }
    const Pace busy = has_backlog_ && post.has_news() ? Pace::backlog : Pace::steady;
    post.tended_at = Clock::now();
    const bool is_quiet =
        !target.has_staged() && post.tended_at - post.committed_at >=
                                    std::max(least_quiet, 2 * session_.job.commit_interval);
    if (post.keeper && !target.begins()) {
      post.keeper->tend({.head = *head,
                         .pace = is_quiet ? Pace::quiet : busy,
                         .deadline = deadline,
                         .has_staged = target.has_staged(),
                         .confirm_claim = [&] { return control_.confirm(call); }});
    }
    return {};
  }

  /// To a writer that is fenced, its successor's work looks like damage.
  Error fenced_or(const Error& error, Call& call) const {
    const Result<> ours =
        error.recovery == Recovery::needs_operator ? control_.confirm(call) : Result<>();
    return ours || ours.error() != control_.fenced() ? error : ours.error();
  }

  Settings settings_;
  Session session_;
  Control control_{session_};
  Spool spool_;
  std::map<std::string, Post> posts_;  ///< By the source's name for the table.
  std::uint64_t staged_bytes_ = 0;
  bool has_backlog_ = false;
  Duration commit_took_{};
  Instant probed_at_ = Clock::now();
};

}  // namespace

std::unique_ptr<Destination> make_destination(const Settings& settings, const JobContext& job) {
  return std::make_unique<IcebergDestination>(settings, job);
}

}  // namespace sinkd::iceberg
