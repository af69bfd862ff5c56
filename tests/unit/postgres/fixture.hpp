#pragma once

#include <fstream>
#include <string>

#include "core/model/progress.hpp"

namespace sinkd::postgres {

/// From a file of this folder, which has `KEY=VALUE` on each line.
inline Progress read_progress(const std::string& name) {
  Progress progress;
  std::ifstream file("tests/unit/postgres/" + name);
  for (std::string key, value; std::getline(file, key, '=') && std::getline(file, value);) {
    progress[key] = value;
  }
  return progress;
}

}  // namespace sinkd::postgres
