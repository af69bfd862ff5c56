#include "daemon/service/daemon.hpp"

#include <fmt/core.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <csignal>
#include <random>
#include <thread>

#include "core/supervisor/asio_loop.hpp"

#include "daemon/http/server.hpp"
#include "daemon/service/api.hpp"
#include "daemon/service/heap.hpp"
#include "daemon/service/host.hpp"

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
  Daemon(ConfigurationFile file, const config::Configuration& configuration, StateFolder& folder,
         const Remembered& remembered, Scrubber& scrubber, Logbook& logbook)
      : folder_(folder),
        log_(logbook.log_for("")),
        host_(this_host(configuration, remembered, logbook)),
        journal_(loop_, std::bind_front(&StateFolder::save, &folder), log_),
        membership_(loop_, journal_, host_, remembered.intent, configuration.forums),
        around_{.loop = loop_,
                .journal = journal_,
                .membership = membership_,
                .host = host_,
                .scrub = std::bind_front(&Scrubber::scrub, &scrubber),
                .chance = random_fractions()},
        supervisor_(around_, remembered),
        notifier_(around_, supervisor_),
        port_(context_, std::bind_front(&Api::handle, &api_), log_),
        administration_(around_, supervisor_, logbook, scrubber, port_, notifier_, std::move(file)),
        api_(around_, supervisor_, administration_, logbook, folder_.path()) {
    if (!remembered.node) {
      journal_.remember_node(host_.node);
    }
  }

  Result<> listen() {
    if (const std::error_code error = server_.listen(socket_path(folder_.path()))) {
      return fail({.system = "sinkd",
                   .cause = fmt::format("cannot listen on {}: {}",
                                        socket_path(folder_.path()).string(), error.message()),
                   .hints = {"The state folder must be writable, and able to hold a socket."}});
    }
    return {};
  }

  Result<> open_port(const config::ApiSettings& settings) { return port_.configure(settings); }

  void run(config::Configuration configuration) {
    log_(LogLevel::info, fmt::format("sinkd {} started as node {}, with its state in {}",
                                     SINKD_VERSION, host_.node, folder_.path().string()));
    // The file's present form then follows like a reload, which a run under way does not feel.
    if (auto former = administration_.as_runs_began(configuration)) {
      administration_.apply(std::move(*former), [] {});
    }
    administration_.apply(std::move(configuration), [this] { notifier_.ready(); });
    watch_folder(0);
    await_signal();
    mask_signals(SIG_UNBLOCK);
    context_.run();
    folder_.remove_socket();
    log_(LogLevel::info, "stopped");
  }

  int run_alone(config::Configuration configuration, const Alone& alone) {
    if (!alone.fresh) {
      configuration = administration_.as_runs_began(configuration).value_or(configuration);
    }
    JobPlan plan = *std::ranges::find(configuration.jobs, alone.stream, &JobPlan::name);
    api_.serve_only(alone.stream);
    const std::string run_id = supervisor_.run_alone(std::move(plan), alone.fresh).record().run_id;
    int exit_code = EXIT_FAILURE;
    std::thread follower([&] {
      exit_code = alone.follow(run_id);
      loop_.post([this] { wind_down(); });
    });
    context_.run();
    follower.join();
    folder_.remove_socket();
    return exit_code;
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

  /// `misses` counts the looks in a row that found it damaged: the first may be in mid-deletion.
  void watch_folder(int misses) {
    folder_timer_ = loop_.after(1s, [this, misses] {
      loop_.offload(
          *folder_lane_, [this] { return folder_.intact(); },
          [this, misses](bool intact) {
            if (intact || misses == 0) {
              watch_folder(intact ? 0 : 1);
            } else {
              rebuild_folder();
            }
          });
    });
  }

  /// Without its socket, a daemon that is delivering would read as not running.
  void rebuild_folder() {
    loop_.offload(
        *folder_lane_, [this] { return folder_.claim(); },
        [this](const Result<Remembered>& claimed) {
          if (claimed && listen()) {
            log_(LogLevel::warning, "the state folder was deleted, and has been made again");
            journal_.remember(membership_.intent());
            for (const Sink* sink : supervisor_.all<Sink>()) {
              journal_.remember(sink->record());
            }
            for (const Stream* stream : supervisor_.all<Stream>()) {
              journal_.remember(stream->record());
            }
          }
          journal_.remember_node(host_.node);
          watch_folder(0);
        });
  }

  void stop() {
    log_(LogLevel::info, "stopping");
    notifier_.stopping();
    api_.close();
    administration_.close();
    wind_down();
  }

  void wind_down() {
    supervisor_.stop(stop_grace, [this] {
      folder_timer_ = loop_.after(250ms, [this] { context_.stop(); });  // The disk may hang.
      folder_lane_->run([this] {
        folder_.tidy();
        context_.stop();
      });
    });
  }

  StateFolder& folder_;
  Log log_;
  Host host_;
  boost::asio::io_context context_;
  boost::asio::signal_set signals_{context_, SIGHUP, SIGINT, SIGTERM};
  AsioLoop loop_{context_};
  Journal journal_;
  Membership membership_;
  Surroundings around_;
  Supervisor supervisor_;
  Notifier notifier_;
  Port port_;
  Administration administration_;
  Api api_;
  http::Server server_{context_, std::bind_front(&Api::handle, &api_)};
  std::unique_ptr<Lane> folder_lane_ = loop_.make_lane("folder");
  Timer folder_timer_;
};

}  // namespace

void hold_signals() {
  mask_signals(SIG_BLOCK);
  // A closed pipe or a limit on file size is an error to report, not a reason to die.
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    std::ignore = std::signal(signal, SIG_IGN);
  }
}

Error run_daemon(ConfigurationFile file, config::Configuration configuration, StateFolder& folder,
                 Scrubber& scrubber, Logbook& logbook, const std::optional<Alone>& alone) {
  raise_descriptor_limit();
  keep_heap_trimmed();
  Result<Remembered> remembered = folder.claim();
  if (!remembered) {
    return remembered.error();
  }
  Daemon daemon(std::move(file), configuration, folder, *remembered, scrubber, logbook);
  if (const Result<> opened = alone ? Result<>() : daemon.open_port(configuration.api); !opened) {
    return opened.error();
  }
  if (const Result<> listening = daemon.listen(); !listening) {
    return listening.error();
  }
  int exit_code = EXIT_SUCCESS;
  if (alone) {
    exit_code = daemon.run_alone(std::move(configuration), *alone);
  } else {
    daemon.run(std::move(configuration));
  }
  logbook.drain();
  // A lane may hang in a call for ever, so nothing that one can reach is destroyed.
  std::quick_exit(exit_code);
}

}  // namespace sinkd
