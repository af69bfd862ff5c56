#pragma once

#include "daemon/service/administration.hpp"

namespace sinkd {

/// The HTTP routes. Every answer waits for what it shows to reach the state database, so that a
/// crash cannot take back what a user has seen.
class Api {
 public:
  Api(Surroundings& around, Supervisor& supervisor, Administration& administration,
      const Logbook& logbook, std::filesystem::path state_dir);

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
  };
  static const std::vector<Route>& routes();

  void health(const Exchange& exchange);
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
  void recent_logs(const Exchange& exchange);

  /// Null, after answering 404, if there is no such sink.
  Sink* find_sink(const Exchange& exchange) const;
  /// Likewise, but a dropped sink counts.
  [[nodiscard]] bool is_known(const Exchange& exchange) const;
  /// Answers with the sink's status, once the command is in force.
  Task status_when_settled(const Exchange& exchange);
  Sink::Done status_or(http::Code code, const Exchange& exchange);

  Surroundings& around_;
  Supervisor& supervisor_;
  Administration& administration_;
  const Logbook& logbook_;
  std::filesystem::path state_dir_;
  std::unique_ptr<Lane> queries_;
  bool closed_ = false;
};

}  // namespace sinkd
