#include "connectors/mysql/binlog/dump.hpp"

#include <fcntl.h>
#include <mysql.h>
#include <sys/socket.h>
#include <unistd.h>

#include <random>

#include "connectors/mysql/binlog/bytes.hpp"
#include "core/model/text.hpp"

namespace sinkd::mysql {
namespace {

constexpr std::size_t most_bytes_ahead = 256 << 10;
constexpr unsigned long failed_read = 0xFFFFFFFF;

/// `NONE` says that we know of checksums, and spares the first event one. A heartbeat a second.
constexpr auto dump_settings = R"(
  SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE',
    @master_heartbeat_period = 1000000000, @source_heartbeat_period = 1000000000,
    @mariadb_slave_capability = 4)";

/// Of two readers with one id, the server ends the first.
std::uint32_t unused_server_id() {
  std::random_device random;
  return std::uniform_int_distribution<std::uint32_t>(1 << 30)(random);
}

bool request_dump(MYSQL* handle, const Position& from, bool by_mysql_gtids,
                  std::uint32_t server_id) {
  constexpr int by_place = 18;
  constexpr int by_gtids = 30;
  constexpr int has_gtids = 4;
  std::string request;
  if (by_mysql_gtids) {
    const std::string gtids = from.gtids.encoded();
    append_little(request, has_gtids, 2);
    append_little(request, server_id, 4);
    append_little(request, 0, 4);
    append_little(request, Place::first_offset, 8);
    append_little(request, gtids.size(), 4);
    request += gtids;
  } else {
    append_little(request, std::max(from.place.offset, Place::first_offset), 4);
    append_little(request, 0, 2);
    append_little(request, server_id, 4);
    request += from.place.file;
  }
  const auto command = static_cast<enum_server_command>(by_mysql_gtids ? by_gtids : by_place);
  return handle->methods->db_command(handle, command, request.data(), request.size(), 1, nullptr) ==
         0;
}

}  // namespace

Result<std::unique_ptr<Dump>> Dump::start(const Server& server, const Position& from,
                                          std::uint32_t server_id, Call& call) {
  Result<Session> session = Session::connect(server, call);
  if (!session) {
    return fail(session.error());
  }
  const bool by_gtids = from.place.file.empty();
  std::string settings = dump_settings;
  if (by_gtids && session->is_mariadb()) {
    settings +=
        ", @slave_gtid_strict_mode = 1, @slave_connect_state = " + literal(from.gtids.text());
  }
  if (const Result<> set = session->run("read the binlog", settings, call); !set) {
    return fail(set.error());
  }
  if (!request_dump(session->handle(), from, by_gtids && !session->is_mariadb(),
                    server_id == 0 ? unused_server_id() : server_id)) {
    return fail(passing_error("cannot read the binlog: " + session->error_text()));
  }
  return std::make_unique<Dump>(std::move(*session));
}

Dump::Dump(Session session)
    : session_(std::move(session)),
      socket_(::fcntl(mysql_get_socket(session_.handle()), F_DUPFD_CLOEXEC, 0)),
      receiver_(std::bind_front(&Dump::receive, this)) {}

Dump::~Dump() {
  ::shutdown(socket_, SHUT_RDWR);
  ::close(socket_);
}

void Dump::receive(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "binlog");
  MYSQL* const handle = session_.handle();
  while (true) {
    const unsigned long size = mysql_net_read_packet(handle);
    const char* const packet = reinterpret_cast<const char*>(handle->net.read_pos);
    std::unique_lock lock(mutex_);
    if (size == failed_read || size < 2 || packet[0] != 0) {
      const unsigned number = session_.error_number();
      ending_ = passing_error(number == 0 ? "the server has ended the binlog's stream"
                                          : "cannot read the binlog: " + session_.error_text());
      if (number == errors::cannot_read_binlog || number == 1045 || errors::is_denial(number)) {
        ending_->recovery = Recovery::needs_operator;
      }
      changed_.notify_all();
      return;
    }
    if (!changed_.wait(lock, stop, [this] { return received_.size() < most_bytes_ahead; })) {
      return;
    }
    const bool is_news = received_.empty();
    append_little(received_, size - 1, 4);
    received_.append(packet + 1, size - 1);
    if (is_news) {
      changed_.notify_all();
    }
  }
}

Result<std::string_view> Dump::next(const Call& call) {
  if (unread_.empty()) {
    taken_.clear();
    if (taken_.capacity() > 4 * most_bytes_ahead) {
      taken_.shrink_to_fit();
    }
    const std::lock_guard lock(mutex_);
    if (received_.empty() && ending_) {
      return fail(*ending_);
    }
    taken_.swap(received_);
    unread_ = taken_;
    changed_.notify_all();
  }
  if (unread_.empty()) {
    const Instant now = std::chrono::steady_clock::now();
    const Duration tolerated = std::max<Duration>(call.patience(), std::chrono::seconds(3));
    silent_since_ = silent_since_.value_or(now);
    if (now - *silent_since_ > tolerated) {
      return fail(too_slow("the binlog's stream has been silent for " + duration_text(tolerated)));
    }
    return unread_;
  }
  silent_since_.reset();
  Bytes bytes(unread_);
  const std::string_view event = bytes.take(bytes.little(4));
  unread_ = bytes.rest();
  return event;
}

void Dump::wait(Duration longest, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, stop, longest,
                    [this] { return !unread_.empty() || !received_.empty() || ending_; });
}

}  // namespace sinkd::mysql
