#include "connectors/directory/destination.hpp"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "connectors/directory/errors.hpp"
#include "connectors/directory/folders.hpp"
#include "connectors/directory/manifest.hpp"
#include "connectors/formats/stand_ins.hpp"
#include "core/model/text.hpp"

namespace sinkd::directory {
namespace {

Result<Progress> peek_under(const Path& root, const JobContext& job, Call& call) {
  const Path home = Workroom::home(root, job.progress_key);
  while (true) {
    const auto room = Workroom::find(home);
    if (!room || !*room) {
      return room ? Result<Progress>() : fail(room.error());
    }
    const auto names = names_in(**room);
    const Result<Journal> journal = Journal::read(**room);
    // A writer may have renamed the workroom, or have cleared away the records that we were after.
    const bool disturbed = is_missing(**room) || (!journal && names_in(**room) != names);
    if (!disturbed) {
      return journal ? Result<Progress>(Manifest::progress_in(*journal)) : fail(journal.error());
    }
    if (call.over()) {
      return fail(passing_error("timed out reading the progress, which keeps changing"));
    }
  }
}

/// A commit stages whole files, adds one record to the journal that names them, and only then moves
/// them into sight. If it ends before that, the next `open` does.
class DirectoryDestination final : public Destination {
 public:
  DirectoryDestination(Settings settings, JobContext job)
      : settings_(std::move(settings)), job_(std::move(job)) {}

  Findings check(const Tables& tables, const Progress& defined, Call& /*call*/) override {
    if (const Result<> prepared = prepare(); !prepared) {
      return {Finding::problem(prepared.error())};
    }
    const Result<> writable = require_writable(Workroom::home(settings_.root, job_.progress_key));
    if (!writable) {
      return {Finding::problem(writable.error())};
    }
    Findings findings;
    Folders folders(settings_, job_);
    for (const TableRef& table : tables) {
      if (const auto admitted = folders.admit(*table, defined); !admitted) {
        findings.push_back(Finding::problem(admitted.error()));
      } else if (settings_.encoding.has_changes && !table->whole_rows_statement.empty()) {
        findings.push_back(formats::partial_updates_warning(system_name, *table));
      }
    }
    return findings;
  }

  Result<Progress> peek(Call& call) override { return peek_under(settings_.root, job_, call); }

  Result<Progress> open(Call& call) override {
    if (const Result<> prepared = prepare(); !prepared) {
      return fail(prepared.error());
    }
    auto room = Workroom::take(Workroom::home(settings_.root, job_.progress_key), call);
    auto journal = room ? Journal::take_over(*room) : fail(room.error());
    if (!journal) {
      return fail(journal.error());
    }
    journal_ = std::move(*journal);
    room_ = std::move(*room);
    staging_.emplace(*room_, settings_.encoding);
    const Result<> recovered = roll_forward(call);
    return recovered ? Result<Progress>(Manifest::progress_in(journal_))
                     : fail(explained(recovered.error()));
  }

  Result<Delta> define(const Tables& tables, const Progress& defined, Call& call) override {
    staging_->forget_shapes();
    manifest().keep_only(defined);
    Delta learnt;
    for (const TableRef& table : tables) {
      auto begun = folders_.admit(*table, defined);
      if (!begun) {
        return begun;
      }
      if (settings_.replaces && !begun->empty()) {
        if (const Result<> planned = manifest().plan_replacement(*table, folder(*table));
            !planned) {
          return fail(planned.error());
        }
      }
      learnt.merge(*begun);
      call.moved("preparing folders");
    }
    may_have_litter_ = may_have_litter_ || !learnt.empty();
    return learnt;
  }

  Result<Written> write(const Batch& batch, Call& /*call*/) override {
    // The configuration is refused where its globs show this, but a link can hide it.
    for (const Origin& origin : batch.origins) {
      if (is_file_of(job_, Path(origin.name).filename().native())) {
        return fail(lasting_error(
            fmt::format("the job would read its own output, '{}'", printable(origin.name)),
            {"Leave that folder out with `from.exclude`, or choose another `directory`"}));
      }
    }
    auto written = staging_->write(batch);
    return written ? written : fail(explained(written.error()));
  }

  Result<> commit(const Delta& delta, Call& call) override {
    manifest().record(delta);
    const Result<> added = add_staged_files(call);
    const Result<> committed = added ? commit_and_publish(call) : added;
    return committed ? Result<>() : fail(explained(committed.error()));
  }

  Result<Delta> complete(const Tables& tables, Stage /*stage*/, const Progress& defined,
                         Call& call) override {
    const Result<> ended = end_copy(tables, defined, call);
    return ended ? Result<Delta>() : fail(explained(ended.error()));
  }

  Result<> maintain(Call& /*call*/) override {
    const Result<> ours = room_->require_ours();
    return ours ? require_writable(room_->path()) : ours;
  }

  /// After `open`.
  [[nodiscard]] Result<> remove_progress() const { return room_->destroy(); }

 private:
  [[nodiscard]] Result<> prepare() const {
    const Result<> allowed = require_sandbox_allows(settings_.root);
    return allowed ? formats::prepare_format(settings_.encoding.format) : allowed;
  }

  Manifest manifest() { return {settings_.root, job_, *room_, journal_}; }
  [[nodiscard]] Path folder(const Table& table) const {
    return folder_of(settings_, job_, table, stamp_now());
  }

  /// To a writer that is fenced, it only seems that its files have gone.
  [[nodiscard]] Error explained(const Error& error) const {
    const Result<> ours = room_->require_ours();
    return ours ? error : ours.error();
  }

  Result<> roll_forward(Call& call) {
    if (Result<> published = manifest().carry_out(call); !published) {
      return published;
    }
    if (Result<> swept = manifest().sweep(); !swept) {
      return swept;
    }
    return room_->require_ours();
  }

  Result<> end_copy(const Tables& tables, const Progress& defined, Call& call) {
    const std::uint64_t before = journal_.revision();
    manifest().keep_only(defined);
    may_have_litter_ = true;
    if (Result<> shown = settings_.is_load ? show_empty_tables(tables) : Result<>(); !shown) {
      return shown;
    }
    if (Result<> added = add_staged_files(call); !added) {
      return added;
    }
    if (Result<> replaced = manifest().replace(); !replaced) {
      return replaced;
    }
    return journal_.revision() == before ? Result<>() : commit_and_publish(call);
  }

  /// A file with no rows still tells a reader the columns, in the formats that name them.
  Result<> show_empty_tables(const Tables& tables) {
    for (const TableRef& table : tables) {
      if (manifest().is_filled(*table)) {
        continue;
      }
      if (settings_.encoding.format != formats::FileFormat::jsonl) {
        staging_->begin_file(table);
      } else if (Result<> made = make_folder(settings_.root / folder(*table)); !made) {
        return made;
      }
    }
    return {};
  }

  Result<> add_staged_files(Call& call) {
    const auto files = staging_->finish(call);
    if (!files) {
      return fail(files.error());
    }
    for (const StagedFile& file : *files) {
      if (Result<> added = manifest().add(file, folder(*file.table), settings_.encoding.name());
          !added) {
        return added;
      }
    }
    return {};
  }

  Result<> commit_and_publish(Call& call) {
    const auto draft = journal_.draft(*room_);
    if (!draft) {
      return fail(draft.error());
    }
    staging_->hand_over();
    if (Result<> committed = journal_.commit(*draft); !committed) {
      return committed;
    }
    if (Result<> published = manifest().carry_out(call); !published) {
      return published;
    }
    return std::exchange(may_have_litter_, false) ? manifest().sweep() : Result<>();
  }

  Settings settings_;
  JobContext job_;
  Folders folders_{settings_, job_};
  std::optional<Workroom> room_;
  Journal journal_;
  std::optional<Staging> staging_;
  bool may_have_litter_ = false;  ///< A reset may have given up some held files.
};

}  // namespace

std::unique_ptr<Destination> make_destination(Settings settings, JobContext job) {
  return std::make_unique<DirectoryDestination>(std::move(settings), std::move(job));
}

Result<Progress> peek(const JobContext& job, Call& call) {
  return job.destination_place.empty() ? Progress() : peek_under(job.destination_place, job, call);
}

Result<> release(const JobContext& job, Call& call) {
  const Path root = job.destination_place;
  if (root.empty() || is_missing(Workroom::home(root, job.progress_key))) {
    return {};
  }
  DirectoryDestination destination({.root = root}, job);
  const Result<Progress> opened = destination.open(call);
  return opened ? destination.remove_progress() : fail(opened.error());
}

}  // namespace sinkd::directory
