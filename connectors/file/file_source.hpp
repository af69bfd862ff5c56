#pragma once

#include <cstdint>
#include <optional>

#include "connectors/file/finish_line.hpp"
#include "connectors/file/milestone.hpp"
#include "connectors/file/options.hpp"
#include "connectors/file/reader.hpp"
#include "connectors/file/tracker.hpp"
#include "core/model/plan.hpp"

namespace sinkd::file {

class FileSource final : public Source {
 public:
  FileSource(const Options& options, const JobContext& job, const Clock& clock);

  /// Goes on under an edited job, with the files that it holds.
  void reconfigure(const Options& options, const JobContext& job);

  Checked check(Call& call) override;
  Result<Opened> open(const Progress& progress, Start start, Call& call) override;
  Result<> read(Batch& batch, const Want& want, Call& call) override;
  Result<> acknowledge(const Delta& delta, Call& call) override;
  Health tend(Call& call) override;
  void close() override;

 private:
  /// What has been told since `open`.
  struct Attempt {
    FinishLine finish_line;
    Milestone hydration;
    Milestone probe;
    std::uint64_t probe_number = 0;
    std::uint64_t reached = 0;
    bool hydrated = false;
    bool obstructed = false;
  };

  Result<> skip_to_present(Call& call);
  bool fill(Batch& batch, const Want& want, Call& call);
  bool add_signals(Batch& batch);
  bool add_signals_of_load(Batch& batch);

  Options options_;
  std::string node_;
  TableRef table_;
  Clock clock_;
  Tracker tracker_;
  Reader reader_;
  Attempt attempt_;
  Instant last_read_;
  Instant last_rows_;
};

}  // namespace sinkd::file
