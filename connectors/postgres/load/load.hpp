#pragma once

#include <deque>

#include "connectors/postgres/load/inventory.hpp"
#include "connectors/postgres/load/spool.hpp"
#include "core/model/plan.hpp"

namespace sinkd::postgres {

/// One attempt at a load: reads what is left of each item, all from one snapshot. Its methods are
/// those of Source.
class Load {
 public:
  Load(const Options& options, const JobContext& job) : options_(options), job_(job) {}

  Result<Source::Opened> open(const Progress& progress, Start start, Call& call);
  Result<> read(Batch& batch, const Want& want, Call& call);
  [[nodiscard]] Health health() const;
  [[nodiscard]] const Inventory& inventory() const { return inventory_; }

 private:
  Result<> take_inventory(Call& call);
  Result<> set_empty_tail_aside(Call& call);
  Result<> fill(Batch& batch, const Want& want, const std::stop_token& stop, Call& call);
  Result<> start_next_item(Call& call);
  void conclude(Batch& batch, const Want& want);
  [[nodiscard]] std::string activity() const;

  const Options& options_;
  const JobContext& job_;
  std::optional<Session> control_;
  std::optional<Session> view_;
  Inventory inventory_;
  std::deque<Item*> queue_;  ///< The first is being read.
  std::optional<TableCopy> copy_;
  std::optional<Spool> spool_;
  std::optional<Error> failure_;
  Instant last_row_at_ = std::chrono::steady_clock::now();
};

}  // namespace sinkd::postgres
