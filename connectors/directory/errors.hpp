#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/model/error.hpp"

namespace sinkd::directory {

inline constexpr auto system_name = "files";

inline constexpr ErrorMaker passing_error{system_name, Recovery::retry};
inline constexpr ErrorMaker lasting_error{system_name, Recovery::needs_operator};

/// `number` is an `errno`. `verb` is what could not be done to the path: "write".
Error cannot(std::string_view verb, const std::filesystem::path& path, int number);

/// Fails if the service's sandbox would refuse what is written there, or throw it away.
Result<> require_sandbox_allows(const std::filesystem::path& directory);

}  // namespace sinkd::directory
