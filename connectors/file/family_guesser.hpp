#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "connectors/file/glob.hpp"
#include "connectors/file/listing.hpp"

namespace sinkd::file {

/// Tells which log a match of `rotated` most likely came from: the one whose name, less its
/// extension, starts the rotated name, and among several such the nearest.
class FamilyGuesser {
 public:
  FamilyGuesser(const Listing& listing, const std::vector<Glob>& globs);

  [[nodiscard]] Name name(const std::string& path) const;

 private:
  void add(const std::string& log);
  [[nodiscard]] const std::set<std::string>& candidates(std::string_view name) const;

  /// Each log is under its name, its stem and the empty one.
  std::map<std::string, std::set<std::string>, std::less<>> logs_{{"", {}}};
};

}  // namespace sinkd::file
