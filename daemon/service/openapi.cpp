#include "daemon/service/openapi.hpp"

#include <boost/json/parse.hpp>
#include <map>
#include <string_view>

namespace sinkd {

boost::json::value api_description() {
  const std::map<std::string_view, std::string_view> files{
#include "service_files.inc"
  };
  boost::json::value description = boost::json::parse(files.at("openapi.json"));
  description.at("info").at("version") = SINKD_VERSION;
  return description;
}

}  // namespace sinkd
