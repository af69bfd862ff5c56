#include "connectors/iceberg/http/url.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <cctype>
#include <memory>

namespace sinkd::iceberg::http {

std::optional<Url> Url::parse(const std::string& text) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  if (curl_url_set(parsed.get(), CURLUPART_URL, text.c_str(), 0) != CURLUE_OK) {
    return std::nullopt;
  }
  const auto part = [&](CURLUPart which) {
    char* bytes = nullptr;
    curl_url_get(parsed.get(), which, &bytes, CURLU_NO_DEFAULT_PORT);
    const std::unique_ptr<char, void (*)(void*)> owner(bytes, curl_free);
    return std::string(bytes != nullptr ? bytes : "");
  };
  Url url{.scheme = part(CURLUPART_SCHEME),
          .host = part(CURLUPART_HOST),
          .port = part(CURLUPART_PORT),
          .path = part(CURLUPART_PATH),
          .query = part(CURLUPART_QUERY)};
  const bool has_login = !part(CURLUPART_USER).empty() || !part(CURLUPART_PASSWORD).empty();
  if (has_login || (url.scheme != "http" && url.scheme != "https")) {
    return std::nullopt;
  }
  return url;
}

Url Url::below(std::string_view rest, const Parameters& parameters) const {
  Url url = *this;
  url.path.erase(path.find_last_not_of('/') + 1).append(rest);
  url.query = form(parameters);
  return url;
}

std::string Url::text() const {
  return origin() + path + (query.empty() ? "" : "?") + query;
}

std::string escape(std::string_view text, std::string_view kept) {
  constexpr std::string_view unreserved = "-._~";
  std::string escaped;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (std::isalnum(byte) != 0 || unreserved.contains(letter) || kept.contains(letter)) {
      escaped += letter;
    } else {
      escaped += fmt::format("%{:02X}", byte);
    }
  }
  return escaped;
}

std::string form(const Parameters& parameters) {
  std::string text;
  for (const auto& [name, value] : parameters) {
    text += fmt::format("{}{}={}", text.empty() ? "" : "&", escape(name), escape(value));
  }
  return text;
}

}  // namespace sinkd::iceberg::http
