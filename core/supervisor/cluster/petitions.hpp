#pragma once

#include <list>

#include "core/lifecycle/ledger.hpp"
#include "core/supervisor/cluster/board.hpp"
#include "core/supervisor/loop.hpp"

namespace sinkd {

/// A user's command for a job, which only its keeper can carry out.
struct Petition {
  enum class Kind : std::uint8_t {
    watch,  ///< Changes nothing, so it needs no coordinator where the job is kept.
    order,  ///< If the job moves first, it goes to the next keeper too.
    once,   ///< Would do harm if it were carried out twice.
  };

  std::string job;
  Kind kind = Kind::order;
  std::string text;
  Duration patience{};
  std::function<bool()> abandoned = [] { return false; };
  std::function<void(Result<std::string>)> answer;
};

/// Carries out a petition's text on the job's keeper.
using Clerk = std::function<void(const std::string& text, std::function<bool()> abandoned,
                                 std::function<void(std::string)> answer)>;

/// Takes this member's petitions to the keepers, and the others' to its clerk. Both ways lead
/// through the log, behind the standings, so whoever has an answer also shows its effect.
class Petitions {
 public:
  /// The job's epoch, if this member keeps it.
  using Kept = std::function<std::optional<Epoch>(const std::string& job)>;

  /// `changed` is called when there is something new to post.
  Petitions(Loop& loop, std::string member, Clerk clerk, Kept kept, std::function<void()> changed);

  void add(Petition petition);
  /// Follows the board, which is null while it is not up to date.
  void follow(const Board* board, const std::optional<Error>& trouble);
  /// What should be on the board. Ask only when these can be posted.
  std::vector<Post> posts(const Board& board);
  void fail_all(const Error& error);

 private:
  struct Open {
    Petition petition;
    Instant since;
    std::optional<Epoch> epoch;  ///< Of the keeper that it is meant for.
    std::string name;            ///< On the board; empty if it is served here.
    bool sent = false;
    std::shared_ptr<bool> wanted;  ///< Its present serving here.
    Timer deadline;
  };
  using Entry = std::list<Open>::iterator;

  void follow(Entry open, const Board* board, const std::optional<Error>& trouble);
  void address(Entry open, const Epoch& epoch, bool here);
  void serve_others(const Board& board);
  void close(Entry open, Result<std::string> outcome);
  void give_up(Entry open, Error why);

  Loop& loop_;
  std::string member_;
  Clerk clerk_;
  Kept kept_;
  std::function<void()> changed_;
  std::list<Open> open_;
  std::uint64_t last_number_ = 0;
  /// By the ask's name, its answer once there is one.
  std::map<std::string, std::shared_ptr<std::optional<std::string>>> served_;
};

}  // namespace sinkd
