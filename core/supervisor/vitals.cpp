#include "core/supervisor/vitals.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace sinkd {

Vitals::Vitals(Surroundings& around, std::string name)
    : around_(around), name_(std::move(name)), log_(around.host.log_for(name_)) {}

void Vitals::tended(const Result<Health>& report) {
  Health health =
      report.value_or(Health{.lag_bytes = health_.lag_bytes,
                             .warnings = {report ? std::string() : report.error().text()}});
  health.activity = around_.scrub(health.activity);
  for (std::string& warning : health.warnings) {
    warning = around_.scrub(warning);
    if (std::ranges::count(health_.warnings, warning) == 0) {
      log_(LogLevel::warning, warning);
    }
  }
  for (const Loss& loss : health.losses) {
    rejected({.record_id = "lost/" + loss.id, .position = loss.position, .reason = loss.reason});
  }
  health_ = std::move(health);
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
