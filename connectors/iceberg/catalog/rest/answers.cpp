#include "connectors/iceberg/catalog/rest/answers.hpp"

#include <boost/algorithm/string/predicate.hpp>

#include "connectors/iceberg/http/document.hpp"

namespace sinkd::iceberg::rest {

using document::member;
using document::text;

json::object body_of(const http::Reply& reply) {
  return document::parse(reply.body).value_or(json::object());
}

std::string complaint_in(const http::Reply& reply) {
  const json::object body = body_of(reply);
  const json::value& error = member(body, "error");
  std::string words;
  // The forms of Iceberg, of OAuth2 and of AWS's gateways.
  for (const std::string& part :
       {text(member(error, "type")), text(member(error, "message")), text(error),
        text(member(body, "error_description")), text(member(body, "message"))}) {
    words += (words.empty() || part.empty() ? "" : ": ") + part;
  }
  return reply.summary(words);
}

bool says_no_such_table(const http::Reply& reply) {
  if (reply.status != http::status::not_found) {
    return false;
  }
  std::string type = text(member(member(body_of(reply), "error"), "type"));
  std::erase(type, '_');
  return boost::icontains(type, "NoSuchTable") || boost::icontains(type, "NoSuchNamespace");
}

bool says_conflict(const http::Reply& reply) {
  // Before version 1.11, Apache's server calls a sequence number that was taken a bad request.
  return reply.status == http::status::conflict ||
         (reply.status == http::status::bad_request &&
          reply.body.contains("Cannot add snapshot with sequence number"));
}

}  // namespace sinkd::iceberg::rest
