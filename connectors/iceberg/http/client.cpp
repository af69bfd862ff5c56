#include "connectors/iceberg/http/client.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <condition_variable>
#include <mutex>

#include "config/report.hpp"
#include "connectors/iceberg/errors.hpp"
#include "core/model/text.hpp"

namespace sinkd::iceberg::http {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t longest_reply_bytes = 1 << 30;
constexpr std::size_t longest_quote_bytes = 600;
/// Less is no sign of life: a refusal, or a trickle, would never run out of time.
constexpr curl_off_t real_progress_bytes = 64 << 10;
constexpr std::array<Duration, 3> pauses_between_tries = {50ms, 200ms, 800ms};

/// One try at a request.
class Transfer {
 public:
  Transfer(CURL* curl, const Peer& peer, const Request& request, Call& call)
      : curl_(curl), peer_(peer), call_(call), reply_{.secrets = request.secrets} {
    curl_easy_reset(curl_);
    set_connection(request.sending);
    set_request(request);
    curl_easy_setopt(curl_, CURLOPT_ERRORBUFFER, why_.data());
    curl_easy_setopt(curl_, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(curl_, CURLOPT_WRITEDATA, this);
    curl_easy_setopt(curl_, CURLOPT_XFERINFOFUNCTION, watch);
    curl_easy_setopt(curl_, CURLOPT_XFERINFODATA, this);
    curl_easy_setopt(curl_, CURLOPT_NOPROGRESS, 0L);
    code_ = call.over() ? CURLE_ABORTED_BY_CALLBACK : curl_easy_perform(curl_);
    if (code_ == CURLE_OK) {
      take_status_and_headers();
    }
  }
  ~Transfer() {
    curl_easy_reset(curl_);
    curl_slist_free_all(headers_);
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  [[nodiscard]] bool worth_repeating() const {
    return reply_.may_pass() || code_ == CURLE_GOT_NOTHING || code_ == CURLE_SEND_ERROR ||
           code_ == CURLE_RECV_ERROR || code_ == CURLE_PARTIAL_FILE;
  }

  Result<Reply> outcome(const Url& url) && {
    if (code_ != CURLE_OK) {
      return fail(passing_error(
          fmt::format("cannot reach {} at {}: {}", peer_.name, url.origin(), reason()),
          {hint(url)}));
    }
    if (reply_.ok()) {
      moved();
    }
    return std::move(reply_);
  }

 private:
  void set_connection(Sending sending) {
    curl_easy_setopt(curl_, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl_, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    curl_easy_setopt(curl_, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl_, CURLOPT_MAXCONNECTS, 1L);
    // When a connection that it has used before breaks, curl sends the request again by itself.
    curl_easy_setopt(curl_, CURLOPT_FRESH_CONNECT, long{sending == Sending::at_most_once});
    if (peer_.bypass_proxy) {
      curl_easy_setopt(curl_, CURLOPT_NOPROXY, "*");
    }
    for (const auto& [option, file] : {std::pair(CURLOPT_CAINFO, &peer_.tls.ca),
                                       {CURLOPT_SSLCERT, &peer_.tls.cert},
                                       {CURLOPT_SSLKEY, &peer_.tls.key}}) {
      if (!file->empty()) {
        curl_easy_setopt(curl_, option, file->c_str());
      }
    }
  }

  void set_request(const Request& request) {
    curl_easy_setopt(curl_, CURLOPT_URL, request.url.text().c_str());
    curl_easy_setopt(curl_, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl_, CURLOPT_CUSTOMREQUEST, request.method.c_str());
    curl_easy_setopt(curl_, CURLOPT_USERAGENT, "sinkd");
    if (request.method == "POST" || request.method == "PUT") {
      curl_easy_setopt(curl_, CURLOPT_POSTFIELDSIZE_LARGE,
                       static_cast<curl_off_t>(request.body.size()));
      curl_easy_setopt(curl_, CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
    }
    headers_ = curl_slist_append(headers_, "expect:");  // Spares a round trip.
    for (const auto& [name, value] : request.headers) {
      headers_ = curl_slist_append(headers_, fmt::format("{}: {}", name, value).c_str());
    }
    curl_easy_setopt(curl_, CURLOPT_HTTPHEADER, headers_);
  }

  void take_status_and_headers() {
    curl_easy_getinfo(curl_, CURLINFO_RESPONSE_CODE, &reply_.status);
    curl_header* header = nullptr;
    while ((header = curl_easy_nextheader(curl_, CURLH_HEADER, -1, header)) != nullptr) {
      std::string name = header->name;
      std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
      reply_.headers[name] = header->value;
    }
  }

  static std::size_t take_bytes(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    std::string& body = static_cast<Transfer*>(self)->reply_.body;
    return body.append(bytes, size).size() <= longest_reply_bytes ? size : 0;
  }

  /// curl calls it at least once a second.
  static int watch(void* self, curl_off_t, curl_off_t received, curl_off_t, curl_off_t sent) {
    auto& transfer = *static_cast<Transfer*>(self);
    if (received + sent >= transfer.noted_bytes_ + real_progress_bytes) {
      transfer.noted_bytes_ = received + sent;
      transfer.moved();
    }
    return transfer.call_.over() ? 1 : 0;
  }

  void moved() { call_.moved("talking to " + peer_.name); }

  [[nodiscard]] std::string reason() const {
    switch (code_) {
      case CURLE_ABORTED_BY_CALLBACK:
        return call_.stopped() ? "stopped while waiting for it" : "it did not answer in time";
      case CURLE_WRITE_ERROR:
        return fmt::format("its answer is longer than {}", size_text(longest_reply_bytes));
      // curl's details hold times or sizes, which would make the same failure look new each time.
      case CURLE_COULDNT_CONNECT:
      case CURLE_OPERATION_TIMEDOUT:
      case CURLE_PARTIAL_FILE:
        return curl_easy_strerror(code_);
      default:
        return printable(why_[0] != '\0' ? why_.data() : curl_easy_strerror(code_));
    }
  }

  [[nodiscard]] std::string hint(const Url& url) const {
    const std::string& tls = peer_.tls_key;
    if (!tls.empty() &&
        (code_ == CURLE_PEER_FAILED_VERIFICATION || code_ == CURLE_SSL_CACERT_BADFILE)) {
      return fmt::format(
          "Set `{}.ca` to the CA that signed its certificate, and use the name in "
          "that certificate",
          tls);
    }
    if (!tls.empty() && reason().contains("certificate")) {
      return fmt::format("Check `{0}.cert` and `{0}.key`", tls);
    }
    // A server that misses a client's certificate often just hangs up.
    if (!tls.empty() && url.scheme == "https" && worth_repeating()) {
      return fmt::format("{}. If it wants a client's certificate, check `{}`", peer_.hint, tls);
    }
    return peer_.hint;
  }

  CURL* curl_;
  const Peer& peer_;
  Call& call_;
  Reply reply_;
  curl_slist* headers_ = nullptr;
  std::array<char, CURL_ERROR_SIZE> why_{};
  curl_off_t noted_bytes_ = 0;
  CURLcode code_ = CURLE_OK;
};

/// False if the call leaves no time for another try.
bool pause_for(Duration pause, const Call& call) {
  if (call.remaining() <= pause) {
    return false;
  }
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, call.stop_token(), pause, [] { return false; });
  return !call.over();
}

}  // namespace

bool Reply::may_pass() const {
  return status >= status::server_error || status == status::too_many_requests ||
         status == status::request_timeout;
}

std::string Reply::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found != headers.end() ? found->second : "";
}

std::string Reply::summary(std::string words) const {
  for (const std::string& secret : secrets) {
    for (const std::string& spelling : {secret, escape(secret)}) {
      words = config::replace_word(std::move(words), spelling, "***");
    }
  }
  return fmt::format("HTTP {}{}{}", status, words.empty() ? "" : ": ",
                     printable(words.substr(0, longest_quote_bytes)));
}

Client::Client(Peer peer) : peer_(std::move(peer)), curl_(nullptr, curl_easy_cleanup) {}

Result<Reply> Client::send(const Request& request, Call& call) {
  for (const auto& [name, value] : request.headers) {
    if (std::ranges::any_of(value, [](unsigned char c) { return std::iscntrl(c) != 0; })) {
      return fail(lasting_error(
          fmt::format("the header '{}' for {} would hold a control character", name, peer_.name),
          {"Remove the line break from the token or the key"}));
    }
  }
  if (!curl_) {
    curl_.reset(curl_easy_init());
  }
  for (std::size_t repeats = 0;; ++repeats) {
    Transfer transfer(curl_.get(), peer_, request, call);
    const bool again = request.sending == Sending::repeatable && transfer.worth_repeating() &&
                       repeats < pauses_between_tries.size() &&
                       pause_for(pauses_between_tries[repeats], call);
    if (!again) {
      return std::move(transfer).outcome(request.url);
    }
  }
}

}  // namespace sinkd::iceberg::http
