#pragma once

#include <boost/json/value.hpp>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/model/error.hpp"

namespace sinkd::http {

enum class Code : std::uint16_t {
  ok = 200,
  bad_request = 400,
  unauthorized = 401,
  forbidden = 403,
  not_found = 404,
  method_not_allowed = 405,
  conflict = 409,
  too_large = 413,
  bad_configuration = 422,
  too_many = 429,
  internal_error = 500,
  connector_failed = 502,
  stopping = 503,
  timed_out = 504,
};

struct Request {
  std::string method;
  std::vector<std::string> path;  ///< Its segments, decoded.
  std::map<std::string, std::string> query;
  std::string body;
  std::string host;  ///< The header; empty if there is none. Likewise the next.
  std::string authorization;
  bool may_act = true;  ///< Its sender may do more than GET.
  /// Whether its connection has ended, so that no answer would arrive.
  std::function<bool()> abandoned = [] { return false; };

  [[nodiscard]] std::optional<std::string> parameter(const std::string& name) const;
  /// `?name` alone is true. Nothing unless it is `true`, `false`, `1` or `0`, in any letter case.
  [[nodiscard]] std::optional<bool> boolean(const std::string& name) const;
  [[nodiscard]] bool flag(const std::string& name) const { return boolean(name).value_or(false); }
};

inline constexpr std::string_view json_type = "application/json";
inline constexpr std::string_view event_stream = "text/event-stream";

struct Piece {
  std::string text;
  bool is_last = false;
};

/// Asked for each piece of a body once the one before is sent. It answers later, on the loop.
using Pieces = std::function<void(std::function<void(Piece)> take)>;

/// A body as it is sent.
struct Document {
  std::string_view type;
  std::string text;
  Pieces rest;  ///< What follows the text, if anything does.
};

struct Response {
  Code code = Code::ok;
  boost::json::value body;
  std::optional<Document> document;  ///< Instead of the body.
};

/// To be called once, on the loop, now or later.
using Reply = std::function<void(Response)>;
using Handler = std::function<void(const Request&, const Reply&)>;

/// `{"error": ..., "hints": [...]}`, which stays valid JSON whatever bytes the texts hold.
Response failure(Code code, std::string_view error, const std::vector<std::string>& hints = {});
Response failure(Code code, const Error& error);

/// The request line's target.
std::string target_of(const Request& request);
/// With no method or body; nothing if the target is not valid.
std::optional<Request> parse_target(std::string_view target);

}  // namespace sinkd::http
