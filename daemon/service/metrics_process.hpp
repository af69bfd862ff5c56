#pragma once

#include "daemon/service/metrics_text.hpp"

namespace sinkd {

/// The `process_` metrics that Prometheus's own client libraries have.
void add_process_metrics(MetricsText& text);

}  // namespace sinkd
