#pragma once

#include <filesystem>

#include "config/value.hpp"

namespace sinkd::config {

// Each is like `Value::path`, and notes a mistake if the service's sandbox is in the way.

std::filesystem::path file_to_read(const Value& value);
std::filesystem::path file_to_write(const Value& value);

}  // namespace sinkd::config
