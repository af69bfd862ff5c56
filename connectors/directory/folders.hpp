#pragma once

#include <map>
#include <string>

#include "connectors/directory/disk.hpp"
#include "connectors/directory/settings.hpp"
#include "core/model/plan.hpp"

namespace sinkd::directory {

/// Sees that each of a job's tables has a folder of its own, and keeps it.
class Folders {
 public:
  Folders(const Settings& settings, const JobContext& job) : settings_(settings), job_(job) {}

  /// Fails if the table cannot be written there. Returns what there is to remember, which is
  /// nothing unless the table is beginning.
  Result<Delta> admit(const Table& table, const Progress& defined);

 private:
  const Settings& settings_;
  const JobContext& job_;
  std::map<Path, std::string> owners_;
};

}  // namespace sinkd::directory
