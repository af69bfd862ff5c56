#include "connectors/file/rereading.hpp"

#include <thread>

#include "connectors/file/finish_line.hpp"
#include "connectors/file/reader.hpp"
#include "connectors/file/tracker.hpp"

namespace sinkd::file {
namespace {

constexpr std::size_t reread_batch_bytes = 512 << 10;
constexpr Duration reread_pause(20);

/// Finds the job's files as the job would, and then reads them from their starts like a load.
class FileRereading final : public Rereading {
 public:
  FileRereading(Options options, const JobContext& job, Progress committed)
      : options_(std::move(options)),
        node_(job.node),
        committed_(std::move(committed)),
        skips_old_files_(std::exchange(options_.ignore_older, std::nullopt).has_value()),
        table_(std::make_shared<const Table>(
            Table{.name = job.name, .columns = columns_of(options_.shape)})) {
    options_.shape.bounded = true;
  }

  Result<Tables> open(const std::vector<std::string>& /*skipped*/, Call& /*call*/) override {
    return Tables{table_};
  }

  Result<> read(Batch& batch, Call& call) override {
    if (Result<> begun = tracker_.is_open() ? Result<>() : begin(call); !begun) {
      return begun;
    }
    tracker_.poll(call);
    Agenda& agenda = tracker_.ledger().agenda();
    agenda.ring_alarms(now());
    RowWriter rows(batch, {.max_bytes = reread_batch_bytes}, options_.shape, node_);
    reader_.fill(rows, now(), call);
    tracker_.ledger().take_changes();
    batch.tables = {table_};
    rows_ += batch.rows.size();
    bytes_ += batch.bytes.size();
    Result<bool> crossed = finish_line_.crossed(tracker_, now());
    if (!crossed) {
      crossed.error().recovery = Recovery::retry;  // It was rotated meanwhile.
      return fail(crossed.error());
    }
    batch.hydrated = *crossed;
    if (!batch.hydrated && batch.rows.empty() && agenda.empty()) {
      std::this_thread::sleep_for(reread_pause);
    }
    return tracker_.obstacle() ? fail(*tracker_.obstacle()) : Result<>();
  }

  [[nodiscard]] Standing standing(const Origin& origin) const override {
    const auto known = standings_.find(origin.id);
    if (known != standings_.end()) {
      return known->second;
    }
    return committed_.empty() ? Standing() : Standing{.committed = 0};
  }

  [[nodiscard]] std::uint64_t rows_estimated() const override {
    return all_bytes_ / std::max<std::uint64_t>(bytes_ / std::max<std::uint64_t>(rows_, 1), 1);
  }

  [[nodiscard]] std::string omission() const override {
    return skips_old_files_ ? "the job may have passed over them, given `ignore_older`" : "";
  }

 private:
  static Instant now() { return std::chrono::steady_clock::now(); }

  Result<> begin(Call& call) {
    if (Result<> found = settle(committed_, call); !found) {
      return found;
    }
    note_standings();
    // As after a reset, each file keeps its id and its path.
    Result<> rewound = settle({}, call);
    std::ignore = finish_line_.crossed(tracker_, now());  // This draws it.
    return rewound;
  }

  Result<> settle(const Progress& progress, Call& call) {
    if (Result<> opened = tracker_.open(progress); !opened) {
      return opened;
    }
    for (const Call limit(call.patience(), call.stop_token()); !limit.over();) {
      tracker_.scan(Depth::thorough, call);
      if (tracker_.obstacle() || tracker_.settled()) {
        return tracker_.obstacle() ? fail(*tracker_.obstacle()) : Result<>();
      }
      std::this_thread::sleep_for(reread_pause);
    }
    return fail({.system = "file", .cause = "cannot tell the files apart: they keep rotating"});
  }

  void note_standings() {
    for (const auto& [path, lineage] : tracker_.ledger().lineages()) {
      std::uint64_t serial = 0;
      for (const auto& generation : lineage.generations) {
        all_bytes_ += generation->length();
        if (!generation->orphan() && !generation->id.empty()) {
          const Entry& entry = generation->entry;
          standings_[generation->id] = {
              .committed = entry.position.offset,
              .follows_a_gap = entry.serial > std::exchange(serial, entry.serial) + 1,
              .is_live = generation->live()};
        }
      }
    }
  }

  Options options_;
  std::string node_;
  Progress committed_;
  bool skips_old_files_;
  TableRef table_;
  Tracker tracker_{options_, now};
  Reader reader_{options_.shape, tracker_.ledger(), tracker_.files()};
  FinishLine finish_line_;
  std::map<std::string, Standing> standings_;  ///< By the generation's id.
  std::uint64_t all_bytes_ = 0;
  // So far:
  std::uint64_t rows_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace

std::unique_ptr<Rereading> reread(Options options, const JobContext& job, Progress committed) {
  return std::make_unique<FileRereading>(std::move(options), job, std::move(committed));
}

}  // namespace sinkd::file
