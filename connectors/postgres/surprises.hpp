#pragma once

#include "connectors/postgres/survey.hpp"

namespace sinkd::postgres {

/// Where the job delivers less, or more, than its configuration seems to say.
std::vector<std::string> surprises(const Survey& survey, const Options& options);

}  // namespace sinkd::postgres
