#include "core/supervisor/vitals.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace sinkd {
namespace {

/// Each attempt finds a loss again until one has committed past it, so only the latest can recur.
constexpr std::size_t losses_remembered = 10'000;

}  // namespace

Vitals::Vitals(Surroundings& around, std::string name)
    : around_(around), name_(std::move(name)), log_(around.host.log_for(name_)) {}

void Vitals::tended(const Result<Health>& report) {
  Health health =
      report.value_or(Health{.lag_bytes = health_.lag_bytes,
                             .held_deleted_bytes = health_.held_deleted_bytes,
                             .held_wal_bytes = health_.held_wal_bytes,
                             .warnings = {report ? std::string() : report.error().text()}});
  health.activity = around_.scrub(health.activity);
  for (std::string& warning : health.warnings) {
    warning = around_.scrub(warning);
    if (std::ranges::count(health_.warnings, warning) == 0) {
      log_(LogLevel::warning, warning);
    }
  }
  std::erase_if(health.losses, [this](const Loss& loss) { return loss_ids_.contains(loss.id); });
  for (const Loss& loss : health.losses) {
    lost(loss);
  }
  health_ = std::move(health);
}

void Vitals::committed() {
  totals_.end_commit();
  committed_at_ = around_.loop.wall_time();
}

void Vitals::lost(const Loss& loss) {
  if (const auto [id, is_new] = loss_ids_.insert(loss.id); is_new) {
    losses_by_age_.push_back(id);
  }
  if (losses_by_age_.size() > losses_remembered) {
    loss_ids_.erase(losses_by_age_.front());
    losses_by_age_.pop_front();
  }
  lost_bytes_ += loss.bytes;
  rejected({.record_id = "lost/" + loss.id, .position = loss.position, .reason = loss.reason});
}

void Vitals::rejected(Rejection rejection) {
  rejection.occurred_at = around_.loop.wall_time();
  rejection.name = name_;
  rejection.position = around_.scrub(rejection.position);
  rejection.reason = around_.scrub(rejection.reason);
  rejection.key = around_.scrub(rejection.key);
  log_(LogLevel::warning,
       fmt::format("not delivered: {}: {}", rejection.position, rejection.reason));
  around_.journal.append(std::move(rejection));
}

}  // namespace sinkd
