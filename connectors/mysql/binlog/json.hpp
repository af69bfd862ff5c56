#pragma once

#include <string>
#include <string_view>

namespace sinkd::mysql {

/// Prints MySQL's binary JSON as the server does. False if it is damaged.
bool append_json(std::string& out, std::string_view binary);

}  // namespace sinkd::mysql
