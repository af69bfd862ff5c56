#include "daemon/service/port.hpp"

#include <fmt/core.h>

#include "daemon/service/gate.hpp"

namespace sinkd {
namespace {

std::string fix_for(std::error_code error) {
  if (error == std::errc::address_in_use) {
    return "Choose another port, or stop the program that has this one.";
  }
  return error == std::errc::permission_denied ? "Choose a port above 1023."
                                               : "Name an address that this host has.";
}

std::unexpected<Error> cannot_listen(const config::Endpoint& endpoint, std::error_code error) {
  return fail({.system = "sinkd",
               .cause = fmt::format("api.listen: cannot listen on {}: {}", endpoint.text(),
                                    error.message()),
               .hints = {fix_for(error)}});
}

}  // namespace

Result<http::Tls> tls_for(const config::ApiSettings& settings) {
  return settings.tls ? http::load_tls(settings.tls->cert, settings.tls->key) : nullptr;
}

Port::Port(boost::asio::io_context& context, http::Handler api, Log log)
    : api_(std::move(api)),
      log_(std::move(log)),
      server_(context, std::bind_front(&Port::handle, this)) {}

Result<> Port::configure(const config::ApiSettings& settings) {
  Result<http::Tls> tls = tls_for(settings);
  if (!tls) {
    return fail(tls.error());
  }
  if (settings.listen != settings_.listen) {
    if (const std::error_code error = listen(settings.listen); error && settings.listen) {
      std::ignore = listen(settings_.listen);
      return cannot_listen(*settings.listen, error);
    }
  }
  server_.use(std::move(*tls));
  if (std::exchange(settings_, settings) == settings) {
    return {};
  }
  server_.dismiss_followers();  // They were let in under the earlier settings.
  if (settings.listen) {
    log_(LogLevel::info, fmt::format("the status page is at {}://{}/",
                                     settings.tls ? "https" : "http", settings.listen->text()));
    if (!settings.listen->is_loopback && !settings.tls) {
      log_(LogLevel::warning, "with no `api.tls`, the token crosses the network unencrypted");
    }
  }
  return {};
}

Result<> Port::check(const config::ApiSettings& settings) const {
  if (const Result<http::Tls> tls = tls_for(settings); !tls) {
    return fail(tls.error());
  }
  // With the same number, this daemon itself would be in the way.
  if (!settings.listen || (settings_.listen && settings_.listen->port == settings.listen->port)) {
    return {};
  }
  const std::error_code error = server_.try_port(settings.listen->address, settings.listen->port);
  return error ? cannot_listen(*settings.listen, error) : Result<>();
}

std::error_code Port::listen(const std::optional<config::Endpoint>& endpoint) {
  server_.stop_listening();
  return endpoint ? server_.listen(endpoint->address, endpoint->port) : std::error_code();
}

void Port::handle(http::Request request, const http::Reply& reply) const {
  if (const std::optional<http::Response> refusal = refusal_of(request, settings_.token)) {
    reply(*refusal);
    return;
  }
  request.may_act = settings_.token.has_value();
  api_(request, reply);
}

}  // namespace sinkd
