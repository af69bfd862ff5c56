#include "connectors/mysql/client/server.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/url_view.hpp>
#include <map>

#include "config/paths.hpp"

namespace sinkd::mysql {
namespace {

constexpr auto usual_url = "write mysql://USER@HOST:PORT/DATABASE";

void read_url_option(const config::Value& url, const std::string& name, const std::string& value,
                     Server& server) {
  using enum Server::Tls;
  static const std::map<std::string, Server::Tls> modes{{"disabled", disabled},
                                                        {"preferred", preferred},
                                                        {"required", required},
                                                        {"verify_identity", verified}};
  const auto mode = modes.find(boost::to_lower_copy(value));
  if (name == "ssl-mode" && mode != modes.end()) {
    server.tls = mode->second;
  } else if (name == "socket") {
    server.socket = url.folder() / value;
  } else {
    url.refuse("has an option that is not known",
               "use `socket=PATH`, or `ssl-mode=` disabled, preferred, required or "
               "verify_identity; put certificates in `tls`");
  }
}

void read_url(const config::Value& value, Server& server) {
  const std::string text = value.text();
  const auto url = boost::urls::parse_uri(text);
  if (!url ||
      std::string_view(url->encoded_path().data(), url->encoded_path().size()).contains('@') ||
      url->has_fragment()) {
    value.refuse("this is not a MySQL URL, or has a sign that must be percent-encoded",
                 std::string(usual_url) + ", and put the password in `password`");
    return;
  }
  server.host = url->host_address();
  server.port = url->has_port() ? url->port_number() : server.port;
  server.user = url->user();
  server.password = url->password();
  server.database = url->path().substr(url->path().empty() ? 0 : 1);
  if (!server.password.empty()) {
    value.conceal(server.password);
    value.conceal(std::string(url->encoded_password()));
  }
  const std::string scheme = boost::to_lower_copy(std::string(url->scheme()));
  if ((scheme != "mysql" && scheme != "mariadb") || server.host.empty() || server.port == 0) {
    value.refuse("this is not a MySQL URL", usual_url);
  } else if (server.database.empty() || server.database.contains('/')) {
    value.refuse("names no database", usual_url);
  }
  for (const auto& option : url->params()) {
    read_url_option(value, option.key, option.value, server);
  }
}

}  // namespace

Server Server::read(const config::Value& connection) {
  Server server;
  if (const config::Value tls = connection["tls"]) {
    tls.allow_keys({"ca", "cert", "key"});
    const auto file = [&](const char* key) {
      return tls[key] ? config::file_to_read(tls[key]).string() : "";
    };
    server = {.tls = Tls::verified, .ca = file("ca"), .cert = file("cert"), .key = file("key")};
    if (server.cert.empty() != server.key.empty()) {
      tls.refuse("`cert` and `key` go together", "give both, or neither");
    }
  }
  if (const config::Value url = connection["url"].required()) {
    read_url(url, server);
  }
  if (const config::Value password = connection["password"]) {
    server.password = password.secret();
  }
  return server;
}

}  // namespace sinkd::mysql
