#pragma once

#include "core/model/forum.hpp"
#include "core/supervisor/hosted.hpp"

namespace sinkd {

/// A member's connection to its forum: calls the roll, reads the log and writes posts, each on a
/// lane, and for ever.
class ForumLink {
 public:
  struct Listener {
    /// `asked_at` is when the call began: a frozen daemon may get the answer much later.
    std::function<void(Roll, Instant asked_at)> roll;
    std::function<void(ForumReader::Page)> page;
    /// A write has ended, well or not.
    std::function<void()> written;
    /// Twice a second, whether or not the forum answers.
    std::function<void()> tick;
  };

  ForumLink(Loop& loop, const ForumPlan& plan, const std::string& member, const Log& log,
            Listener listener);
  ForumLink(const ForumLink&) = delete;
  ForumLink& operator=(const ForumLink&) = delete;
  ~ForumLink() { stop_.request_stop(); }

  /// It is tried once. What the log lacks afterwards is for the caller to post again.
  void post(Post post);
  /// Something posted has neither been read back nor failed.
  [[nodiscard]] bool busy() const;
  /// Why the forum has been out of reach for some seconds.
  [[nodiscard]] std::optional<Error> trouble() const;
  /// Writes what is posted and gives up the seat, within a second and a half.
  void leave(Task done);

 private:
  /// How one of the three parts is doing.
  struct Contact {
    Instant at;
    std::optional<Error> error;
  };

  template <typename T>
  void note(Contact& contact, const Result<T>& result, Instant asked_at);
  void tick();
  void call_roll();
  void read();
  void write();
  void give_up_seat();

  Loop& loop_;
  Listener listener_;
  Hosted<Seat> seat_;
  Hosted<ForumReader> reader_;
  Hosted<ForumWriter> writer_;
  Contact seated_{.at = loop_.now()};
  Contact reading_{.at = loop_.now()};
  std::optional<Contact> writing_;  ///< From a write's beginning until one succeeds.
  bool calling_roll_ = false;
  bool in_a_write_ = false;
  std::vector<Post> outbox_;
  std::uint64_t written_to_ = 0;
  Instant written_at_;
  std::uint64_t read_to_ = 0;
  Task left_;
  Timer tick_;
  Timer read_again_;
  Timer leaving_;
  std::stop_source stop_;
  Lifetime lifetime_;
};

}  // namespace sinkd
