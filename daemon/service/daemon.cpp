#include "daemon/service/daemon.hpp"

#include <fmt/core.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <csignal>
#include <random>

#include "core/store/store.hpp"
#include "core/supervisor/asio_loop.hpp"
#include "core/supervisor/local_membership.hpp"
#include "daemon/http/transport.hpp"
#include "daemon/service/api.hpp"
#include "daemon/service/host.hpp"
#include "daemon/service/state_folder.hpp"

namespace sinkd {
namespace {

using namespace std::chrono_literals;

/// With closing and the last history rows, a stop takes under ten seconds.
constexpr Duration stop_grace = 7s;

void mask_signals(int how) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    sigaddset(&signals, signal);
  }
  pthread_sigmask(how, &signals, nullptr);
}

std::function<double()> random_fractions() {
  return [engine = std::minstd_rand(std::random_device()())]() mutable {
    return std::uniform_real_distribution()(engine);
  };
}

class Daemon {
 public:
  Daemon(ConfigurationFile file, const config::Configuration& configuration, StateFolder folder,
         Remembered remembered, Scrubber& scrubber, Logbook& logbook)
      : state_dir_(configuration.state_dir),
        folder_(std::move(folder)),
        log_(logbook.log_for("")),
        host_(this_host(configuration, remembered, logbook)),
        journal_(
            loop_,
            [this](const Changes& changes) { return save_changes(folder_.database, changes); },
            log_),
        membership_(journal_, host_.node, remembered.intent),
        around_{.loop = loop_,
                .journal = journal_,
                .membership = membership_,
                .host = host_,
                .scrub = std::bind_front(&Scrubber::scrub, &scrubber),
                .chance = random_fractions()},
        supervisor_(around_, std::move(remembered.sinks)),
        administration_(around_, supervisor_, logbook, scrubber, std::move(file)),
        api_(around_, supervisor_, administration_, logbook, state_dir_) {
    if (!remembered.node) {
      journal_.remember_node(host_.node);
    }
  }

  Result<> listen() {
    auto server =
        http::serve(context_, socket_path(state_dir_), std::bind_front(&Api::handle, &api_));
    if (!server) {
      return fail({.system = "sinkd",
                   .cause = fmt::format("cannot listen on {}: {}", socket_path(state_dir_).string(),
                                        server.error().message()),
                   .hints = {"The state folder must be writable, and able to hold a socket."}});
    }
    server_ = std::move(*server);
    return {};
  }

  void run(config::Configuration configuration) {
    log_(LogLevel::info, fmt::format("sinkd {} started as node {}, with its state in {}",
                                     SINKD_VERSION, host_.node, state_dir_.string()));
    administration_.apply(std::move(configuration), [] {});
    await_signal();
    mask_signals(SIG_UNBLOCK);
    context_.run();
    std::error_code gone_already;
    std::filesystem::remove(socket_path(state_dir_), gone_already);
    log_(LogLevel::info, "stopped");
  }

 private:
  void await_signal() {
    signals_.async_wait([this](const boost::system::error_code& /*never*/, int signal) {
      if (signal == SIGHUP) {
        administration_.reload({}, [](const http::Response&) {});
        await_signal();
      } else {
        stop();
      }
    });
  }

  void stop() {
    log_(LogLevel::info, "stopping");
    api_.close();
    administration_.close();
    supervisor_.stop(stop_grace, [this] { context_.stop(); });
  }

  std::filesystem::path state_dir_;
  StateFolder folder_;
  Log log_;
  Host host_;
  boost::asio::io_context context_;
  boost::asio::signal_set signals_{context_, SIGHUP, SIGINT, SIGTERM};
  AsioLoop loop_{context_};
  Journal journal_;
  LocalMembership membership_;
  Surroundings around_;
  Supervisor supervisor_;
  Administration administration_;
  Api api_;
  std::unique_ptr<http::Server> server_;
};

}  // namespace

void hold_signals() {
  mask_signals(SIG_BLOCK);
  // A closed pipe or a limit on file size is an error to report, not a reason to die.
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    std::ignore = std::signal(signal, SIG_IGN);
  }
}

Error run_daemon(ConfigurationFile file, config::Configuration configuration, Scrubber& scrubber,
                 Logbook& logbook) {
  raise_descriptor_limit();
  Result<StateFolder> folder = StateFolder::claim(configuration.state_dir);
  Result<Remembered> remembered = folder ? load_state(folder->database) : fail(folder.error());
  if (!remembered) {
    return remembered.error();
  }
  Daemon daemon(std::move(file), configuration, std::move(*folder), std::move(*remembered),
                scrubber, logbook);
  if (const Result<> listening = daemon.listen(); !listening) {
    return listening.error();
  }
  daemon.run(std::move(configuration));
  logbook.drain();
  // A lane may hang in a call for ever, so nothing that one can reach is destroyed.
  std::quick_exit(EXIT_SUCCESS);
}

}  // namespace sinkd
