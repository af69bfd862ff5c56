#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "connectors/file/agenda.hpp"
#include "connectors/file/generation.hpp"
#include "core/model/progress.hpp"

namespace sinkd::file {

/// The generations of one log, oldest first. Its records share a path, and keep this order.
struct Lineage {
  std::vector<std::shared_ptr<Generation>> generations;
};

/// Every generation, how far each has been read, and what of that the progress has yet to learn.
class Ledger {
 public:
  using Lineages = std::map<std::string, Lineage>;

  [[nodiscard]] const Lineages& lineages() const { return lineages_; }
  /// Null if no generation has that path.
  Lineage* find(const std::string& path);
  /// All that the test accepts, oldest first for each path. The ledger may be changed meanwhile.
  template <typename Test>
  std::vector<Generation*> select(Test test) const {
    std::vector<Generation*> chosen;
    for (const auto& [path, lineage] : lineages_) {
      for (const auto& generation : lineage.generations) {
        if (std::invoke(test, *generation)) {
          chosen.push_back(generation.get());
        }
      }
    }
    return chosen;
  }
  Agenda& agenda() { return agenda_; }
  /// Whether a file has changed, or a commit was acknowledged, since the last call.
  bool take_stirred() { return std::exchange(stirred_, false); }

  /// Makes a generation for a stray, before `successor` or else as the newest of its family.
  void found(Carrier& carrier, const Generation* successor, Instant now);
  void attach(Carrier& carrier, Generation& generation);
  void detach(Carrier& carrier, Generation::Fate fate);
  /// Takes note that a file has more bytes, or another name.
  void note_change(const Carrier& carrier);
  /// An orphan turns out to be `unread`, and takes its files. `unread` is destroyed.
  void merge(Generation& orphan, Generation& unread);

  /// Gives it its id. `salt` tells it from a long-gone generation in the same file.
  void christen(Generation& generation, std::uint64_t salt);
  /// Puts its entry in the next delta.
  void save(Generation& generation);
  /// Likewise, if its entry names a file that it has left.
  void save_if_moved(Generation& generation);
  /// From now on, only that very file can continue the orphan.
  void displace(Generation& orphan, FileId file);
  /// Destroys an orphan, and removes its entry.
  void forget(Generation& orphan);

  /// Sets every position to what the progress says. An entry that is new here is an orphan.
  Result<> restore(const Progress& progress);
  Delta take_changes() { return std::exchange(changes_, {}); }
  void acknowledge(const Delta& delta);

 private:
  Generation* find(const std::string& path, const std::string& id);
  std::shared_ptr<Generation> extract(const Generation& generation);
  void restore(const std::string& id, Entry entry);

  Lineages lineages_;
  Agenda agenda_;
  Delta changes_;
  std::set<std::string> forgotten_;  ///< Ids whose removal is not yet acknowledged.
  bool stirred_ = false;
};

}  // namespace sinkd::file
