#pragma once

#include "core/supervisor/assignment.hpp"
#include "core/supervisor/cluster/forum_link.hpp"
#include "core/supervisor/cluster/leadership.hpp"
#include "core/supervisor/cluster/petitions.hpp"
#include "core/supervisor/host.hpp"
#include "core/supervisor/journal.hpp"

namespace sinkd {

/// This daemon's part in a cluster of several. Jobs follow the log and nothing else, so without the
/// forum they stay as they are. The member never remembers what it has sent: it posts whatever the
/// board lacks, and that one rule covers lost writes, outages and a log that was deleted.
class SharedCluster {
 public:
  struct Neighbours {
    Loop& loop;
    Journal& journal;
    const Host& host;
    Intent& intent;
    Assignee& jobs;
    Clerk clerk;
    std::function<void()> changed;  ///< What `informed` and `settled` say may have.
  };

  /// By job, this daemon's or not: how the members' configurations of it differ.
  using Disagreements = std::map<std::string, std::vector<std::string>>;

  SharedCluster(std::string name, Neighbours neighbours);

  /// Connects, unless it has with the same settings.
  void connect(const ForumPlan& plan);
  /// What this daemon has now. Each of the jobs hears its assignment.
  void offer(std::vector<std::string> replicas, std::map<std::string, Offer::Job> jobs);
  /// The job has made a transition. Counters follow by themselves, twice a second.
  void tell(const std::string& job);
  void witness(const std::string& progress_key, std::uint64_t generation);
  void petition(Petition petition) { petitions_.add(std::move(petition)); }
  /// The jobs hear nothing more.
  void close() { closed_ = true; }
  /// Once closed: the job has ended here, and need not wait for the rest.
  void hand_over(const std::string& job);
  /// Hands its jobs over, as they stand now.
  void leave(Task done);

  /// It has read the log to its end.
  [[nodiscard]] bool informed() const { return informed_; }
  /// Its offer is in force, and the jobs have gone where that sends them.
  [[nodiscard]] bool settled() const;

  [[nodiscard]] std::optional<Epoch> epoch_if_kept(const std::string& job) const;
  /// Why it cannot take part.
  [[nodiscard]] std::optional<Error> trouble() const;
  /// For a job's status.
  [[nodiscard]] std::vector<std::string> warnings(const std::string& job) const;
  [[nodiscard]] Disagreements disagreements() const;
  [[nodiscard]] const Board& board() const { return board_; }
  [[nodiscard]] const std::string& member() const { return member_; }
  [[nodiscard]] std::string leader() const { return leadership_.leader(board_); }
  [[nodiscard]] std::optional<Error> objection_to_release(const std::string& job) const;
  [[nodiscard]] std::optional<Error> objection_to_starting_over(const std::string& job) const;
  /// The node of another member that has the job.
  [[nodiscard]] std::optional<std::string> other_node_with(const std::string& job) const;

 private:
  void read(const ForumReader::Page& page);
  void hear(const std::string& key);
  void mirror(const std::string& job);
  void mirror_if_kept_elsewhere(const std::string& job);
  void adopt_witness(const std::string& progress_key);
  void let_go_if_moved(const std::string& job);
  void take_up_places();
  void assign(const std::string& job, bool replica_dropped);
  void reconcile();
  void reconcile_soon();
  void speak();
  [[nodiscard]] std::vector<Post> own_posts() const;
  [[nodiscard]] std::optional<Post> standing_of(const std::string& job) const;
  void speak_for_the_unkept(std::vector<Post>& posts);
  void log_news();
  [[nodiscard]] std::optional<Error> refusal() const;
  /// It is refused, or has never heard of any member and cannot now.
  [[nodiscard]] bool is_stranded(const std::string& job) const;

  std::string name_;
  Neighbours around_;
  std::string member_;
  Log log_;
  Offer offer_;
  Board board_;
  Leadership leadership_;
  Petitions petitions_;
  std::map<std::string, Assignment> kept_;
  std::map<std::string, std::uint64_t> witnesses_;  ///< Those that the board lacks.
  std::map<std::string, std::uint64_t> dropped_;    ///< While it kept them, at these epochs.
  bool informed_ = false;
  bool at_end_ = false;
  bool has_to_speak_ = false;
  bool closed_ = false;
  bool left_ = false;
  Instant admitted_at_ = around_.loop.now();  ///< When it was last not known to be refused.
  bool in_trouble_ = false;                   ///< As the log last said.
  Disagreements logged_disagreements_;
  std::size_t digest_ = 0;
  std::unique_ptr<ForumLink> link_;
  Timer soon_;
};

}  // namespace sinkd
