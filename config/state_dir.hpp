#pragma once

#include <filesystem>

#include "config/value.hpp"

namespace sinkd::config {

/// The folder that the value of `state_dir` gives, or the default.
std::filesystem::path read_state_dir(const Value& state_dir);

}  // namespace sinkd::config
