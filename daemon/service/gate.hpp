#pragma once

#include "daemon/http/message.hpp"

namespace sinkd {

/// Why a request that came over TCP is not to be answered, if it is not.
std::optional<http::Response> refusal_of(const http::Request& request,
                                         const std::optional<std::string>& token);

}  // namespace sinkd
