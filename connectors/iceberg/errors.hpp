#pragma once

#include "core/model/error.hpp"

namespace sinkd::iceberg {

inline constexpr auto system_name = "iceberg";

inline constexpr ErrorMaker passing_error{system_name, Recovery::retry};
inline constexpr ErrorMaker lasting_error{system_name, Recovery::needs_operator};

}  // namespace sinkd::iceberg
