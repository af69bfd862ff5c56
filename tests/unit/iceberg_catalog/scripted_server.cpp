#include "tests/unit/iceberg_catalog/scripted_server.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <optional>
#include <system_error>

namespace sinkd::iceberg {
namespace {

/// Empty at the end of the headers, or of the connection.
std::string read_line(int socket) {
  std::string line;
  for (char letter = 0; recv(socket, &letter, 1, 0) == 1 && letter != '\n';) {
    line += letter;
  }
  return line.substr(0, line.find('\r'));
}

std::optional<ScriptedServer::Heard> read_request(int socket) {
  const std::string first = read_line(socket);
  if (first.empty()) {
    return std::nullopt;
  }
  ScriptedServer::Heard request{.line = first.substr(0, first.rfind(' '))};
  for (std::string line = read_line(socket); !line.empty(); line = read_line(socket)) {
    const std::size_t colon = line.find(": ");
    request.headers[boost::to_lower_copy(line.substr(0, colon))] = line.substr(colon + 2);
  }
  request.body.resize(std::stoul("0" + request.headers["content-length"]));
  if (!request.body.empty()) {
    recv(socket, request.body.data(), request.body.size(), MSG_WAITALL);
  }
  return request;
}

void send_answer(int socket, const ScriptedServer::Answer& answer) {
  std::string text =
      fmt::format("HTTP/1.1 {} X\r\nContent-Length: {}\r\n", answer.status, answer.body.size());
  for (const auto& [name, value] : answer.headers) {
    text += fmt::format("{}: {}\r\n", name, value);
  }
  text += "\r\n" + answer.body;
  send(socket, text.data(), text.size(), MSG_NOSIGNAL);
}

}  // namespace

ScriptedServer::ScriptedServer() : listener_(socket(AF_INET, SOCK_STREAM, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(listener_, generic, size) != 0 || listen(listener_, SOMAXCONN) != 0 ||
      getsockname(listener_, generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
  port_ = ntohs(address.sin_port);
  acceptor_ = std::jthread([this] { accept_all(); });
}

ScriptedServer::~ScriptedServer() {
  shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  close(listener_);
}

void ScriptedServer::will_answer(std::initializer_list<Answer> answers) {
  const std::scoped_lock lock(mutex_);
  script_.insert(script_.end(), answers);
}

ScriptedServer::Heard ScriptedServer::heard(std::size_t index) const {
  const std::scoped_lock lock(mutex_);
  return heard_.at(index);
}

std::vector<std::string> ScriptedServer::lines() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> all;
  std::ranges::transform(heard_, std::back_inserter(all), &Heard::line);
  return all;
}

std::vector<std::string> ScriptedServer::headers(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> all;
  std::ranges::transform(heard_, std::back_inserter(all), [&](const Heard& request) {
    return request.headers.contains(name) ? request.headers.at(name) : "";
  });
  return all;
}

void ScriptedServer::accept_all() {
  std::vector<std::pair<int, std::jthread>> connections;
  for (int socket = 0; (socket = accept(listener_, nullptr, nullptr)) >= 0;) {
    connections.emplace_back(socket, [this, socket] { serve(socket); });
  }
  for (auto& [socket, thread] : connections) {
    shutdown(socket, SHUT_RDWR);
    thread.join();
    close(socket);
  }
}

void ScriptedServer::serve(int socket) {
  while (auto request = read_request(socket)) {
    const Answer answer = take(std::move(*request));
    if (answer.status == hang_up) {
      break;
    }
    if (answer.status != stay_silent) {
      send_answer(socket, answer);
    }
  }
  shutdown(socket, SHUT_RDWR);
}

ScriptedServer::Answer ScriptedServer::take(Heard request) {
  const std::scoped_lock lock(mutex_);
  heard_.push_back(std::move(request));
  if (script_.empty()) {
    return {418};
  }
  Answer answer = std::move(script_.front());
  script_.pop_front();
  return answer;
}

}  // namespace sinkd::iceberg
