#pragma once

#include "core/supervisor/cluster/posts.hpp"

namespace sinkd {

/// What a cluster's log adds up to. Members that have read as far have the same.
class Board {
 public:
  explicit Board(std::string id = {}) : id_(std::move(id)) {}

  /// Returns whether the post counts. Garbage does not, nor the word of a keeper that had lost the
  /// job by then; whoever knows better posts again.
  bool take(const ForumReader::Notice& notice);

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] const Offers& offers() const { return offers_; }
  /// Those of the offers that are admitted.
  [[nodiscard]] const Offers& members() const { return members_; }
  [[nodiscard]] const Places& places() const { return places_; }
  [[nodiscard]] const std::map<std::string, Standing>& standings() const { return standings_; }
  [[nodiscard]] const std::map<std::string, Witness>& witnesses() const { return witnesses_; }
  [[nodiscard]] const std::map<std::string, Ask>& asks() const { return asks_; }
  [[nodiscard]] const std::map<std::string, Answer>& answers() const { return answers_; }
  /// The keys whose last post has a format that this release does not know.
  [[nodiscard]] const std::set<std::string>& too_new() const { return too_new_; }

  /// Posting this would change nothing.
  [[nodiscard]] bool holds(const Post& post) const;
  /// Of the job's place, if it has one.
  [[nodiscard]] std::optional<std::uint64_t> epoch_of(const std::string& job) const;
  /// See `moves`.
  [[nodiscard]] std::map<std::string, std::optional<Place>> due_moves() const;
  [[nodiscard]] bool all_members_have(const std::string& job) const;

 private:
  template <typename Content, typename Counts>
  bool file(const Post& post, std::map<std::string, Content>& entries, Counts counts);

  std::string id_;
  std::map<std::string, std::string> texts_;  ///< By key.
  std::set<std::string> too_new_;
  Offers offers_;
  Offers members_;
  Places places_;
  std::map<std::string, Standing> standings_;
  std::map<std::string, Witness> witnesses_;
  std::map<std::string, Ask> asks_;
  std::map<std::string, Answer> answers_;
};

/// The rest of the key, if it is of that kind.
template <typename Content>
std::optional<std::string> name_in(const std::string& key) {
  return key.starts_with(kind_of<Content>) ? std::optional(key.substr(kind_of<Content>.size()))
                                           : std::nullopt;
}

}  // namespace sinkd
