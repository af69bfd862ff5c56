#pragma once

#include <string_view>

#include "daemon/http/message.hpp"

namespace sinkd::page {

/// One of the status page's files, which are built into the program, or 404.
http::Response file(std::string_view name);

}  // namespace sinkd::page
