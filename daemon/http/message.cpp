#include "daemon/http/message.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <boost/url/url_view.hpp>

#include "core/model/text.hpp"

namespace sinkd::http {

std::optional<std::string> Request::parameter(const std::string& name) const {
  const auto found = query.find(name);
  return found == query.end() ? std::nullopt : std::optional(found->second);
}

std::optional<bool> Request::boolean(const std::string& name) const {
  const std::string value = boost::to_lower_copy(parameter(name).value_or("false"));
  if (value.empty() || value == "true" || value == "1") {
    return true;
  }
  return value == "false" || value == "0" ? std::optional(false) : std::nullopt;
}

Response failure(Code code, std::string_view error, const std::vector<std::string>& hints) {
  boost::json::array shown;
  for (const std::string& hint : hints) {
    shown.emplace_back(printable(hint));
  }
  return {.code = code, .body = {{"error", printable(error)}, {"hints", std::move(shown)}}};
}

Response failure(Code code, const Error& error) {
  return failure(code, error.system == "sinkd" ? error.cause : error.text(), error.hints);
}

std::string target_of(const Request& request) {
  const auto encoded = [](std::string_view text) {
    return boost::urls::encode(text, boost::urls::unreserved_chars);
  };
  std::string target;
  for (const std::string& segment : request.path) {
    target += "/" + encoded(segment);
  }
  char separator = '?';
  for (const auto& [name, value] : request.query) {
    target += std::exchange(separator, '&') + encoded(name) + "=" + encoded(value);
  }
  return target;
}

std::optional<Request> parse_target(std::string_view target) {
  const auto url = boost::urls::parse_origin_form(target);
  if (!url) {
    return std::nullopt;
  }
  Request request;
  for (const std::string& segment : url->segments()) {
    request.path.push_back(segment);
  }
  for (const auto& parameter : url->params()) {
    request.query[parameter.key] = parameter.value;
  }
  return request;
}

}  // namespace sinkd::http
