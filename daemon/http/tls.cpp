#include "daemon/http/tls.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <boost/asio/ssl/context.hpp>

namespace sinkd::http {
namespace {

namespace ssl = boost::asio::ssl;

std::unexpected<Error> unusable(std::string_view key, const std::filesystem::path& file,
                                const boost::system::error_code& error, std::string hint) {
  std::string cause = error.message();
  if (access(file.c_str(), R_OK) != 0) {
    cause = std::generic_category().message(errno);
    hint = "Name a file that the daemon's user may read.";
  }
  return fail({.system = "sinkd",
               .cause = fmt::format("api.tls.{}: cannot use {}: {}", key, file.string(), cause),
               .hints = {std::move(hint)},
               .recovery = Recovery::needs_operator});
}

}  // namespace

Result<Tls> load_tls(const std::filesystem::path& certificate, const std::filesystem::path& key) {
  auto tls = std::make_shared<ssl::context>(ssl::context::tls_server);
  tls->set_options(ssl::context::no_tlsv1 | ssl::context::no_tlsv1_1);
  SSL_CTX_set_session_cache_mode(tls->native_handle(), SSL_SESS_CACHE_OFF);
  // Or else OpenSSL would ask on the terminal.
  tls->set_password_callback([](std::size_t, ssl::context::password_purpose) { return ""; });
  boost::system::error_code error;
  if (tls->use_private_key_file(key, ssl::context::pem, error)) {
    return unusable("key", key, error, "It must be a PEM private key with no passphrase.");
  }
  if (tls->use_certificate_chain_file(certificate, error)) {
    return unusable("cert", certificate, error,
                    "It must be a PEM certificate, followed by any intermediate ones.");
  }
  if (SSL_CTX_check_private_key(tls->native_handle()) != 1) {
    ERR_clear_error();
    return fail({.system = "sinkd",
                 .cause = fmt::format("api.tls.key: {} is not the key of {}", key.string(),
                                      certificate.string()),
                 .hints = {"Name the key that the certificate was made for."},
                 .recovery = Recovery::needs_operator});
  }
  return tls;
}

}  // namespace sinkd::http
