#pragma once

#include <map>
#include <memory>
#include <string>

#include "connectors/sql/batch_room.hpp"
#include "connectors/sql/reading.hpp"

namespace sinkd::postgres {

using sql::among;
using sql::Choice;
using sql::full_name_of;
using sql::Halt;
using sql::is_full;
using sql::Names;
using sql::Query;
using sql::Selection;

/// libpq's connection parameters. They hold the password.
using Server = std::map<std::string, std::string>;

/// What all the configured jobs of one connection use.
struct InUse {
  std::map<std::string, std::string> slots;  ///< Each with its job.
  std::multimap<std::string, std::string> publications;

  [[nodiscard]] InUse by_others_than(const std::string& job) const {
    InUse others = *this;
    const auto is_own = [&](const auto& entry) { return entry.second == job; };
    std::erase_if(others.slots, is_own);
    std::erase_if(others.publications, is_own);
    return others;
  }
};

struct Options : sql::Reading {
  Server server;
  std::string slot;
  std::string publication;
  std::string copy_slot;
  std::shared_ptr<const InUse> in_use;
  /// For a load: it reads what a job that follows changes would have copied.
  bool copies_as_capture = false;
  bool own_slot = true;  ///< Else it is someone else's, and never made, altered or dropped.
  bool own_publication = true;
  bool evicts = false;  ///< See JobContext::shared.
};

}  // namespace sinkd::postgres
