#pragma once

#include "core/store/reader.hpp"
#include "daemon/cli/exit.hpp"
#include "daemon/cli/options.hpp"
#include "daemon/http/client.hpp"
#include "daemon/service/administration.hpp"

namespace sinkd::cli {

/// `-c`, else `$SINKD_CONFIG`, else `./sinkd.yaml` if it exists, else `/etc/sinkd/sinkd.yaml`.
ConfigurationFile configuration_file(const Options& options);

/// A command's way to the daemon, and to its state folder.
class Client {
 public:
  /// For questions, and for commands that no connector can hold up.
  static constexpr Duration prompt = std::chrono::seconds(10);
  /// For what may have to wait until a job has moved to another daemon.
  static constexpr Duration deliberate = std::chrono::seconds(30);
  /// For commands that the daemon bounds by a sink's own limits.
  static constexpr Duration patient = std::chrono::hours(24);

  /// Needs no more of the configuration than its `state_dir`.
  static OrExit<Client> locate(const Options& options);

  /// The body of a successful answer.
  [[nodiscard]] OrExit<boost::json::value> ask(const http::Request& request,
                                               Duration timeout = prompt) const;

  /// Likewise, but a failure is not reported.
  [[nodiscard]] std::optional<boost::json::value> ask_quietly(const http::Request& request) const;

  /// Hands on server-sent events for as long as the daemon sends them.
  [[nodiscard]] Exit follow(const http::Request& request, const http::Listener& listener) const;
  /// Returns at the next one, or after this long.
  void await_transition(Duration patience) const;

  struct Sighting {
    DaemonIs is = DaemonIs::down;
    std::string only_stream;
  };
  /// Whether the daemon is up, having brought the database up to date if so.
  [[nodiscard]] OrExit<Sighting> look() const;
  /// Likewise, and warns if what is stored may not be the present.
  [[nodiscard]] OrExit<DaemonIs> greet() const;
  [[nodiscard]] Reader reader(DaemonIs daemon) const { return {state_dir_, daemon}; }

 private:
  explicit Client(std::filesystem::path state_dir) : state_dir_(std::move(state_dir)) {}

  [[nodiscard]] Exit complain_of(std::error_code error, Duration timeout) const;

  std::filesystem::path state_dir_;
};

}  // namespace sinkd::cli
