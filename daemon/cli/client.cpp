#include "daemon/cli/client.hpp"

#include <fmt/core.h>

#include <boost/json/value_to.hpp>
#include <cstdlib>
#include <thread>

#include "core/model/text.hpp"
#include "daemon/service/state_folder.hpp"

namespace sinkd::cli {
namespace {

namespace fs = std::filesystem;

Exit exit_for(http::Code code) {
  switch (code) {
    case http::Code::bad_request:
      return Exit::usage;
    case http::Code::bad_configuration:
      return Exit::configuration;
    case http::Code::stopping:
      return Exit::daemon_not_running;
    case http::Code::timed_out:
      return Exit::timed_out;
    default:
      return Exit::failure;
  }
}

Exit complain_with(Exit exit, const boost::json::value& body) {
  return complain(exit, body.at("error").as_string(),
                  boost::json::value_to<std::vector<std::string>>(body.at("hints")));
}

fs::path default_configuration() {
  if (const char* named = secure_getenv("SINKD_CONFIG"); named != nullptr && *named != '\0') {
    return named;
  }
  std::error_code unreadable;
  return fs::exists("sinkd.yaml", unreadable) ? "sinkd.yaml" : "/etc/sinkd/sinkd.yaml";
}

}  // namespace

ConfigurationFile configuration_file(const Options& options) {
  ConfigurationFile file{.path = options.configuration.value_or(default_configuration())};
  if (options.state_dir) {
    file.state_dir = fs::absolute(*options.state_dir).lexically_normal();
  }
  return file;
}

OrExit<Client> Client::locate(const Options& options) {
  const ConfigurationFile file = configuration_file(options);
  const auto state_dir = file.state_dir ? *file.state_dir : config::find_state_dir(file.path);
  if (!state_dir) {
    complain_of_mistakes(state_dir.error());
    return std::unexpected(
        complain(Exit::configuration, "cannot tell where the daemon's state is",
                 {"Give -c FILE or --state-dir DIR.",
                  "The service's files are open to root and the group _sinkd."}));
  }
  return Client(*state_dir);
}

OrExit<boost::json::value> Client::ask(const http::Request& request, Duration timeout) const {
  auto response = http::send(socket_path(state_dir_), request, timeout);
  if (!response) {
    return std::unexpected(complain_of(response.error(), timeout));
  }
  if (response->code != http::Code::ok) {
    return std::unexpected(complain_with(exit_for(response->code), response->body));
  }
  return std::move(response->body);
}

std::optional<boost::json::value> Client::ask_quietly(const http::Request& request) const {
  const auto response = http::send(socket_path(state_dir_), request, prompt);
  if (!response || response->code != http::Code::ok) {
    return std::nullopt;
  }
  return response->body;
}

Exit Client::follow(const http::Request& request, const http::Listener& listener) const {
  const auto response = http::send(socket_path(state_dir_), request, prompt, listener);
  if (response) {
    return response->code == http::Code::ok
               ? Exit::success
               : complain_with(exit_for(response->code), response->body);
  }
  if (http::means_not_running(response.error()) &&
      ask_quietly({.method = "GET", .path = {"health"}})) {
    return complain(Exit::failure, "the daemon hung up",
                    {"It has restarted, or this command's output was left unread for too long."});
  }
  return complain_of(response.error(), prompt);
}

void Client::await_transition(Duration patience) const {
  const Instant deadline = std::chrono::steady_clock::now() + patience;
  bool heard = false;
  std::ignore = http::send(socket_path(state_dir_), {.method = "GET", .path = {"events"}}, patience,
                           [&](const boost::json::array& events) {
                             heard = !events.empty();
                             return !heard;
                           });
  if (!heard) {
    std::this_thread::sleep_until(deadline);
  }
}

OrExit<Client::Sighting> Client::look() const {
  const auto health =
      http::send(socket_path(state_dir_), {.method = "GET", .path = {"health"}}, prompt);
  if (!health) {
    if (http::means_not_running(health.error())) {
      return Sighting{};
    }
    return std::unexpected(complain_of(health.error(), prompt));
  }
  if (health->body.as_object().contains("error")) {
    complain_with(Exit::success, health->body);
  }
  if (const boost::json::value* only = health->body.as_object().if_contains("only_stream")) {
    return Sighting{.is = DaemonIs::running_one_stream,
                    .only_stream = std::string(only->as_string())};
  }
  return Sighting{.is = DaemonIs::up};
}

OrExit<DaemonIs> Client::greet() const {
  const OrExit<Sighting> daemon = look();
  if (!daemon) {
    return std::unexpected(daemon.error());
  }
  if (daemon->is == DaemonIs::down) {
    warn(fmt::format("the daemon is not running; this is what it last recorded in {}",
                     state_dir_.string()));
  } else if (daemon->is == DaemonIs::running_one_stream) {
    warn(fmt::format("the daemon is not running; `sinkd stream run {}` is", daemon->only_stream));
  }
  return daemon->is;
}

Exit Client::complain_of(std::error_code error, Duration timeout) const {
  const std::string socket = socket_path(state_dir_).string();
  if (http::means_not_running(error)) {
    return complain(Exit::daemon_not_running,
                    fmt::format("the daemon is not running: nothing answers on {}", socket),
                    {"Start it with `sinkd run`, or `systemctl start sinkd`.",
                     "If `state_dir` was edited while it ran, restart it."});
  }
  if (error == std::errc::timed_out) {
    return complain(
        Exit::timed_out,
        fmt::format("the daemon did not answer on {} within {}", socket, duration_text(timeout)),
        {"Its process may be suspended."});
  }
  return complain(Exit::failure, fmt::format("cannot use {}: {}", socket, error.message()),
                  {"Run this as the daemon's user, or as a member of its group."});
}

}  // namespace sinkd::cli
