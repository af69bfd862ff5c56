#include "connectors/postgres/wal_stream.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <thread>

#include "connectors/postgres/gaps.hpp"
#include "connectors/postgres/quoting.hpp"
#include "core/model/text.hpp"

namespace sinkd::postgres {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// A server that is busy decoding answers only once in half of `wal_sender_timeout`.
Duration tolerated_silence(const Call& call) {
  return std::max<Duration>(call.patience(), 5s);
}

Result<> verify_slot(const Options& options, Lsn from, Session& control, Call& call) {
  const Result<SlotState> slot = SlotState::read(control, options.slot, call);
  return slot ? Gaps(options, from, slot->head).in_slot(*slot) : fail(slot.error());
}

/// The server sends each change in a packet of its own, and on our own host spends a third of its
/// time on that. While a small window is shut, its kernel gathers them into large packets instead.
/// Over a network, such a window would only limit the rate.
bool narrow_window_on_one_host(int socket) {
  std::array<char, NI_MAXHOST> ours{};
  std::array<char, NI_MAXHOST> theirs{};
  const auto read_address = [socket](auto get, auto& text) {
    sockaddr_storage storage{};
    auto* const address = reinterpret_cast<sockaddr*>(&storage);
    socklen_t size = sizeof(storage);
    return get(socket, address, &size) == 0 && storage.ss_family != AF_UNIX &&
           getnameinfo(address, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) == 0;
  };
  constexpr int bytes = 64 << 10;
  return read_address(getsockname, ours) && read_address(getpeername, theirs) && ours == theirs &&
         setsockopt(socket, SOL_SOCKET, SO_RCVBUF, &bytes, sizeof(bytes)) == 0;
}

}  // namespace

WalStream::WalStream(Session session)
    : session_(std::move(session)), gathers_(narrow_window_on_one_host(session_.socket())) {}

Result<WalStream> WalStream::start(const Options& options, const Bookmark& bookmark, Lsn from,
                                   Session& control, Call& call) {
  Result<Session> session = Session::connect(options.server, Session::Kind::replication, call);
  const Result<ServerState> server =
      session ? ServerState::read(*session, call) : fail(session.error());
  if (!server) {
    return fail(server.error());
  }
  WalStream stream(std::move(*session));
  Result<> fine = Gaps(options, from, server->head).in_server(bookmark, *server);
  fine = fine ? verify_slot(options, from, control, call) : fine;
  fine = fine ? stream.take_slot(options, from, control, call) : fine;
  // Only now can nobody else move it.
  fine = fine ? verify_slot(options, from, control, call) : fine;
  if (!fine) {
    return fail(fine.error());
  }
  return stream;
}

Result<> WalStream::take_slot(const Options& options, Lsn from, Session& control, Call& call) {
  const std::string doing = fmt::format("read the slot '{}'", options.slot);
  // Another member may have to wait this long for the slot, if it cannot end our connection.
  const Duration timeout = std::min<Duration>(tolerated_silence(call), options.evicts ? 15s : 60s);
  if (Result<> set = session_.run(
          doing, fmt::format("SET wal_sender_timeout = {}; SET lock_timeout = 0", timeout.count()),
          call);
      !set) {
    return set;
  }
  const std::string command =
      fmt::format("START_REPLICATION SLOT {} LOGICAL {} (proto_version '1', publication_names {})",
                  identifier(options.slot), lsn_text(from),
                  replication_literal(identifier(options.publication)));
  const Instant deadline = Clock::now() + std::min(slot_release_time, call.remaining() / 2);
  while (true) {
    Result<> started = session_.run(doing, command, call);
    if (started || session_.sqlstate() != object_in_use) {
      return started;
    }
    if (Clock::now() >= deadline) {
      const Result<SlotState> slot = SlotState::read(control, options.slot, call);
      return slot && slot->user_pid != 0 ? fail(slot_in_use(options.slot, slot->user_pid))
                                         : started;
    }
    std::this_thread::sleep_for(100ms);
  }
}

Result<std::string_view> WalStream::peek(Call& call, std::size_t skipped) {
  if (skipped < queue_.size()) {
    return queue_[skipped].bytes();
  }
  Result<Chunk> chunk = session_.receive(call);
  if (!chunk) {
    return fail(chunk.error());
  }
  if (*chunk) {
    silent_since_.reset();
    return queue_.emplace_back(std::move(*chunk)).bytes();
  }
  if (!session_.copying()) {
    return fail(passing_error("the server has ended the replication stream",
                              {"It does so when it shuts down."}));
  }
  silent_since_ = silent_since_.value_or(Clock::now());
  if (Clock::now() - *silent_since_ > tolerated_silence(call)) {
    return fail(too_slow(fmt::format("the replication stream has been silent for {}",
                                     duration_text(tolerated_silence(call)))));
  }
  return std::string_view();
}

Result<> WalStream::report(Lsn received, Lsn durable) {
  const bool wants_reply = silent_since_ && Clock::now() - *silent_since_ > 500ms;
  return session_.reply(
      status_message(received, durable, wants_reply,
                     std::chrono::floor<Duration>(std::chrono::system_clock::now())));
}

}  // namespace sinkd::postgres
