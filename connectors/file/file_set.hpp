#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "connectors/file/ledger.hpp"
#include "connectors/file/listing.hpp"
#include "connectors/file/rota.hpp"

namespace sinkd::file {

/// The files that are in view or still held, one for each inode.
///
/// A family is the files whose names come from one log's, oldest first. It is unsettled from when
/// one of them is new, renamed, renewed or gone until its strays have been matched.
class FileSet {
 public:
  using Inode = std::pair<std::uint64_t, std::uint64_t>;

  FileSet(Ledger& ledger, Watcher& watcher) : ledger_(&ledger), watcher_(&watcher) {}

  [[nodiscard]] std::map<Inode, Carrier>& all() { return files_; }
  [[nodiscard]] std::span<Carrier* const> family(const std::string& path) const;

  [[nodiscard]] const std::set<std::string>& unsettled() const { return unsettled_; }
  void unsettle(const std::string& family) { unsettled_.insert(family); }
  void unsettle_all();
  void settle(const std::string& family);

  /// Follows renames, takes in new files and unlists the others. A file that cannot be looked at
  /// becomes a blind spot of the listing.
  void apply(Listing& listing, std::optional<Duration> ignore_older, Instant now, Call& call);
  /// Some file has to be found again.
  [[nodiscard]] bool needs_listing() const { return needs_listing_; }

  LogFile::Change refresh(Carrier& carrier, Instant now);
  void refresh_written(int watch, Instant now);
  void refresh_all(Depth depth, Instant now, Call& call);

  /// It no longer carries its generation, and is a stray again.
  void disown(Carrier& carrier, Generation::Fate fate);
  /// Closes it and forgets it.
  void drop(Carrier& carrier, Generation::Fate fate);

 private:
  Carrier* take(const Name& name, const Status& status, Instant now);
  void rename(Carrier& carrier, const Name& name, Instant now);
  void lose_sight(Carrier& carrier, const Listing& listing, Instant now);
  void join_family(Carrier& carrier);
  void leave_family(Carrier& carrier);

  Ledger* ledger_;
  Watcher* watcher_;
  std::map<Inode, Carrier> files_;
  std::map<std::string, std::vector<Carrier*>> families_;
  std::map<int, Carrier*> watched_;
  std::set<std::string> unsettled_;
  Rota rota_;
  bool needs_listing_ = true;
};

}  // namespace sinkd::file
