#pragma once

#include "daemon/service/administration.hpp"

namespace sinkd {

/// Every metric, from memory, in Prometheus's text format.
http::Document scrape(const Surroundings& around, const Supervisor& supervisor,
                      const Administration& administration);

}  // namespace sinkd
