#pragma once

#include "core/supervisor/cluster/board.hpp"

namespace sinkd {

/// What a member decides while it leads: who has gone, and where jobs move. Every member follows
/// the roll, so any can take over. Two may lead for a moment, and the later post then stands.
class Leadership {
 public:
  explicit Leadership(std::string member) : member_(std::move(member)) {}

  void hear(Roll roll, Instant asked_at);
  /// A member has come or gone, or changed its offer.
  void offers_changed(const Board& board, Instant now);

  /// It was on the roll a moment ago.
  [[nodiscard]] bool seated(Instant now) const;
  [[nodiscard]] std::string leader(const Board& board) const {
    return leader_among(board.offers(), roll_);
  }
  /// Nothing unless it leads.
  std::vector<Post> decide(const Board& board, Instant now);

 private:
  /// Removes those who have gone. Nothing while some may yet be back.
  std::optional<std::vector<Post>> farewells(const Board& board);
  bool gathering(const Board& board, Instant now);

  std::string member_;
  Roll roll_;
  std::optional<Instant> heard_at_;
  Instant seated_since_;
  std::map<std::string, Instant> absent_since_;
  std::size_t offers_ = 0;
  Instant joined_at_;  ///< The latest of the members.
  Instant edited_at_;  ///< The latest of the offers.
  bool gathered_ = false;
};

}  // namespace sinkd
