#pragma once

#include "connectors/mysql/source/link.hpp"

namespace sinkd::mysql {

std::unique_ptr<Source> make_source(Options options, const JobContext& job);

}  // namespace sinkd::mysql
