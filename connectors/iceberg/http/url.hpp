#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace sinkd::iceberg::http {

using Parameters = std::map<std::string, std::string>;

/// Each part is as it goes on the wire: escaped.
struct Url {
  std::string scheme;
  std::string host;
  std::string port;  ///< Empty for the scheme's usual one.
  std::string path;
  std::string query;

  /// Nothing unless it is http or https, and holds no login.
  static std::optional<Url> parse(const std::string& text);

  /// With `rest`, which starts with a slash, added to its path, and with this query.
  [[nodiscard]] Url below(std::string_view rest, const Parameters& parameters = {}) const;

  [[nodiscard]] std::string authority() const { return port.empty() ? host : host + ':' + port; }
  [[nodiscard]] std::string origin() const { return scheme + "://" + authority(); }
  [[nodiscard]] std::string text() const;
};

/// Percent-encodes all but letters, digits, `-._~` and what is `kept`.
std::string escape(std::string_view text, std::string_view kept = "");

/// `a=1&b=`: a form, or a query in the order and the spelling that a signature needs.
std::string form(const Parameters& parameters);

}  // namespace sinkd::iceberg::http
