#include "daemon/http/server.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <ranges>

#include "daemon/http/session.hpp"
#include "daemon/http/socket_address.hpp"

namespace sinkd::http {
namespace {

namespace asio = boost::asio;
using Protocol = asio::generic::stream_protocol;
using Acceptor = asio::basic_socket_acceptor<Protocol>;
using ErrorCode = boost::system::error_code;
using Sessions = std::vector<std::shared_ptr<Session>>;

constexpr std::size_t max_connections = 512;
/// Each takes about 100 KiB.
constexpr std::size_t max_tls_connections = 64;
constexpr std::size_t max_unsent_bytes = 4 << 20;
/// The kernel would let a client that reads nothing hold megabytes.
constexpr int socket_buffer_bytes = 64 << 10;
constexpr Duration accept_pause{100};

void refuse(const Request& /*request*/, const Reply& reply) {
  reply(failure(Code::too_many, "too many requests are under way", {"Try again in a moment."}));
}

}  // namespace

class Server::Implementation {
 public:
  Implementation(asio::io_context& io, Handler handler)
      : context(io), acceptor(io), pause_(io), handler_(std::move(handler)) {}

  /// `prepare` comes between binding and listening.
  std::error_code listen(const Protocol::endpoint& endpoint, const std::function<void()>& prepare) {
    try {
      acceptor = Acceptor(context, endpoint.protocol());
      acceptor.set_option(Acceptor::reuse_address(true));
      acceptor.set_option(Acceptor::send_buffer_size(socket_buffer_bytes));
      acceptor.bind(endpoint);
      prepare();
      acceptor.listen();
    } catch (const boost::system::system_error& failed) {
      acceptor.close();
      return failed.code();
    }
    accept();
    return {};
  }

  /// Those that have kept the server waiting longest come first.
  Sessions open_sessions() {
    Sessions open;
    std::erase_if(sessions_, [&](const std::weak_ptr<Session>& known) {
      const std::shared_ptr<Session> session = known.lock();
      return !session || session->closed() || !open.emplace_back(session);
    });
    std::ranges::sort(open, {}, [](const auto& session) {
      return session->waiting_since().value_or(Instant::max());
    });
    return open;
  }

  asio::io_context& context;
  Acceptor acceptor;
  Tls tls;

 private:
  void accept() {
    acceptor.async_accept([this](const ErrorCode& error, Channel::Socket socket) {
      if (!error) {
        admit(std::move(socket));
      }
      if (error == asio::error::operation_aborted || !acceptor.is_open()) {
        return;
      }
      // Out of descriptors, accepting again at once would spin.
      pause_.expires_after(error ? accept_pause : Duration::zero());
      pause_.async_wait([this](const ErrorCode& cancelled) {
        if (!cancelled) {
          accept();
        }
      });
    });
  }

  void admit(Channel::Socket socket) {
    const auto session = std::make_shared<Session>(
        std::move(socket), tls,
        make_room() ? Handler(std::bind_front(&Implementation::handle, this)) : refuse,
        [this] { limit_unsent(); });
    sessions_.push_back(session);
    session->start();
  }

  [[nodiscard]] std::size_t connection_limit() const {
    return tls ? max_tls_connections : max_connections;
  }

  /// Followers are never closed to make room, so they may not take all of it.
  void handle(const Request& request, const Reply& reply) {
    handler_(request, [this, reply](Response response) {
      const auto most = static_cast<std::ptrdiff_t>(connection_limit() * 3 / 4);
      if (response.document && response.document->type == event_stream &&
          std::ranges::count_if(open_sessions(), &Session::follows) >= most) {
        response = failure(Code::too_many, fmt::format("{} clients are following already", most),
                           {"Close some of them."});
      }
      reply(std::move(response));
    });
  }

  /// Returns whether there is room for one more.
  bool make_room() {
    const std::size_t limit = connection_limit();
    const Sessions open = open_sessions();
    std::size_t count = open.size();
    for (const auto& session : open) {
      if (count >= limit && session->waiting_since()) {
        session->close();
        --count;
      }
    }
    return count < limit;
  }

  /// The newest answer stays, however large.
  void limit_unsent() {
    const Sessions open = open_sessions();
    std::size_t newer = 0;
    for (const auto& session : std::views::reverse(open)) {
      if (const std::size_t unsent = session->unsent_bytes(); unsent > 0) {
        if (newer > max_unsent_bytes) {
          session->close();
        }
        newer += unsent;
      }
    }
  }

  asio::steady_timer pause_;
  Handler handler_;
  std::vector<std::weak_ptr<Session>> sessions_;
};

Server::Server(asio::io_context& context, Handler handler)
    : it_(std::make_unique<Implementation>(context, std::move(handler))) {}

Server::~Server() = default;

std::error_code Server::listen(const std::filesystem::path& socket) {
  ErrorCode unreachable;
  SocketAddress address(it_->context, socket, unreachable);
  std::error_code refused = unreachable;
  if (!refused) {
    std::filesystem::remove(socket, refused);
  }
  if (refused) {
    return refused;
  }
  const std::error_code error = it_->listen(address.endpoint(), [&] {
    using enum std::filesystem::perms;
    std::filesystem::permissions(socket, owner_read | owner_write | group_read | group_write,
                                 refused);
  });
  return error ? error : refused;
}

std::error_code Server::listen(const std::string& ip_address, std::uint16_t port) {
  ErrorCode error;
  const asio::ip::tcp::endpoint endpoint(asio::ip::make_address(ip_address, error), port);
  return error ? std::error_code(error) : it_->listen(endpoint, [] {});
}

std::error_code Server::try_port(const std::string& ip_address, std::uint16_t port) const {
  try {
    const asio::ip::tcp::acceptor trial(it_->context, {asio::ip::make_address(ip_address), port});
  } catch (const boost::system::system_error& failed) {
    return failed.code();
  }
  return {};
}

void Server::stop_listening() {
  it_->acceptor.close();
}

void Server::use(Tls tls) {
  it_->tls = std::move(tls);
}

void Server::dismiss_followers() {
  for (const auto& session : it_->open_sessions()) {
    if (session->follows()) {
      session->close();
    }
  }
}

}  // namespace sinkd::http
