#pragma once

#include "core/store/reader.hpp"
#include "daemon/service/administration.hpp"
#include "daemon/service/feed.hpp"

namespace sinkd {

/// The HTTP routes. Every answer waits for what it shows to reach the state database, so that a
/// crash cannot take back what a user has seen.
class Api {
 public:
  Api(Surroundings& around, Supervisor& supervisor, Administration& administration,
      Logbook& logbook, std::filesystem::path state_dir);

  /// This process runs just that stream, and answers for little else.
  void serve_only(std::string stream) { only_ = std::move(stream); }

  void handle(const http::Request& request, const http::Reply& reply);
  /// From now on, only questions are answered.
  void close() { closed_ = true; }

 private:
  /// One request that has found its route. `name` is what stood for `*` in the route's path.
  struct Exchange {
    const http::Request& request;
    std::string name;
    http::Reply reply;

    void ok(boost::json::value body) const { reply({.body = std::move(body)}); }
  };
  struct Route {
    std::string_view method;
    std::vector<std::string_view> path;
    void (Api::*answer)(const Exchange&);
    /// Set if only the member that keeps the job can answer.
    std::optional<Petition::Kind> for_the_keeper;
  };
  static const std::vector<Route>& routes();
  static const Route* route_to(const http::Request& request);

  /// False if the job is in no shared cluster.
  bool relay(Petition::Kind kind, const Exchange& exchange);
  /// See Clerk.
  void serve_relayed(const std::string& text, std::function<bool()> abandoned,
                     std::function<void(std::string)> answer);

  void health(const Exchange& exchange);
  void metrics(const Exchange& exchange);
  void description(const Exchange& exchange);
  void sinks(const Exchange& exchange);
  void statistics(const Exchange& exchange);
  void sink(const Exchange& exchange);
  void sink_statistics(const Exchange& exchange);
  void history(const Exchange& exchange);
  void wait(const Exchange& exchange);
  void pause(const Exchange& exchange);
  void resume(const Exchange& exchange);
  void restart(const Exchange& exchange);
  void skip(const Exchange& exchange);
  void reset(const Exchange& exchange);
  void release(const Exchange& exchange);
  void leavings(const Exchange& exchange);
  void clusters(const Exchange& exchange);
  void scale(const Exchange& exchange);
  void reload(const Exchange& exchange);
  void access(const Exchange& exchange);
  void events(const Exchange& exchange);
  void logs(const Exchange& exchange);
  void recent_logs(const Exchange& exchange);
  void page_file(const Exchange& exchange);

  void streams(const Exchange& exchange);
  void stream(const Exchange& exchange);
  void stream_statistics(const Exchange& exchange);
  void stream_history(const Exchange& exchange);
  void start_stream(const Exchange& exchange);
  void pause_stream(const Exchange& exchange);
  void resume_stream(const Exchange& exchange);
  void stop_stream(const Exchange& exchange);
  void finish_stream(const Exchange& exchange);

  using StreamCommand = std::function<Result<>(Stream&)>;
  using History = std::function<Result<Relation>(const Reader&, const HistoryRange&)>;

  /// By a stream's name or a run's id. Answers 404 if there is none.
  void find_run(const Exchange& exchange, std::function<void(const StreamRecord&)> then);
  /// Answers with the stream's status once the command is in force, or with 409.
  void command(const std::string& name, const http::Reply& reply, const StreamCommand& act);
  /// Likewise, for a run that must still be the stream's last.
  void command_run(const Exchange& exchange, StreamCommand act);
  [[nodiscard]] boost::json::object row_of(const StreamRecord& run) const;

  void feed_followers(Logbook& logbook);
  /// Nothing, after answering with an error, if the parameters are wrong.
  [[nodiscard]] std::optional<Feed::Interest> interest_of(const Exchange& exchange,
                                                          std::size_t default_tail) const;
  void answer_with_history(const http::Request& request, const http::Reply& reply, History read);
  /// 404, and what the name is instead, or the nearest that is known.
  [[nodiscard]] http::Response not_a(std::string_view kind, const std::string& name,
                                     const std::vector<std::string_view>& known) const;
  [[nodiscard]] http::Response busy_alone() const;
  /// Null, after answering 404, if there is no such sink.
  Sink* find_sink(const Exchange& exchange) const;
  /// Likewise, but a dropped sink and a stream count.
  [[nodiscard]] bool is_known(const Exchange& exchange) const;
  /// Answers with the job's status, once the command is in force.
  Task status_when_settled(const Exchange& exchange);
  Runner::Done status_or(http::Code code, const Exchange& exchange);

  Surroundings& around_;
  Supervisor& supervisor_;
  Administration& administration_;
  std::filesystem::path state_dir_;
  std::unique_ptr<Lane> queries_;
  Feed transitions_;
  Feed log_lines_;
  std::optional<std::string> only_;
  bool closed_ = false;
};

/// `?fresh`, or a body of `{"fresh": true}`. Nothing if the body is something else.
std::optional<bool> wants_fresh(const http::Request& request);

}  // namespace sinkd
