#include "daemon/page/page.hpp"

#include <map>

namespace sinkd::page {

http::Response file(std::string_view name) {
  using Table = std::map<std::string_view, std::string_view>;
  static const Table files{
#include "page_files.inc"
  };
  static const Table types{{".css", "text/css; charset=utf-8"},
                           {".html", "text/html; charset=utf-8"},
                           {".js", "text/javascript; charset=utf-8"},
                           {".svg", "image/svg+xml"}};

  const auto found = files.find(name);
  if (found == files.end()) {
    return http::failure(http::Code::not_found, "the status page has no such file");
  }
  return {.document = http::Document{.type = types.at(name.substr(name.rfind('.'))),
                                     .text = std::string(found->second)}};
}

}  // namespace sinkd::page
