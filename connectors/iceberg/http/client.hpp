#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/iceberg/http/url.hpp"
#include "core/model/call.hpp"
#include "core/model/error.hpp"

namespace sinkd::iceberg::http {

namespace status {
inline constexpr int partial_content = 206;
inline constexpr int bad_request = 400;
inline constexpr int unauthorized = 401;
inline constexpr int forbidden = 403;
inline constexpr int not_found = 404;
inline constexpr int request_timeout = 408;
inline constexpr int conflict = 409;
inline constexpr int login_expired = 419;
inline constexpr int too_many_requests = 429;
inline constexpr int server_error = 500;
}  // namespace status

/// Names are in lower case.
using Headers = std::map<std::string, std::string>;

enum class Sending : std::uint8_t {
  repeatable,  ///< Sent again, a few times, if the connection breaks or the server is in trouble.
  at_most_once,
};

struct Request {
  std::string method = "GET";
  Url url;
  Headers headers;
  std::string_view body;
  Sending sending = Sending::repeatable;
  std::vector<std::string> secrets;  ///< Those in it, which the server may say back.
};

struct Reply {
  long status = 0;
  Headers headers;
  std::string body;
  std::vector<std::string> secrets;  ///< The request's.

  [[nodiscard]] bool ok() const { return status / 100 == 2; }
  /// The server is overloaded or failing, and has not judged the request.
  [[nodiscard]] bool may_pass() const;
  /// Empty if there is none.
  [[nodiscard]] std::string header(const std::string& name) const;
  /// `HTTP 403: WORDS`, with the server's own words made fit for an error.
  [[nodiscard]] std::string summary(std::string words) const;
};

/// PEM files. Each may be empty.
struct Tls {
  std::string ca;
  std::string cert;
  std::string key;
};

/// Whom a client talks to.
struct Peer {
  std::string name;  ///< Reads like "the catalog".
  std::string hint;  ///< For when it cannot be reached.
  Tls tls;
  std::string tls_key;  ///< Where the configuration sets `tls`, if it can.
  bool bypass_proxy = false;
};

/// Keeps its connection between requests, and follows no redirect. For use on one thread.
class Client {
 public:
  explicit Client(Peer peer);

  /// An error means that no answer came. Any answer is a reply, whatever its status.
  Result<Reply> send(const Request& request, Call& call);

 private:
  Peer peer_;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

}  // namespace sinkd::iceberg::http
