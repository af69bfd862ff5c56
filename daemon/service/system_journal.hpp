#pragma once

#include <memory>

#include "daemon/service/logbook.hpp"

namespace spdlog::sinks {
class sink;  // NOLINT(readability-identifier-naming)
}

namespace sinkd {

/// systemd has connected standard error to its journal, and nobody has redirected it since.
bool stderr_is_the_journal();

/// `NAME=value` lines.
std::string journal_fields(const LogEntry& entry);

/// Sends each message, which is such lines, as one entry.
std::shared_ptr<spdlog::sinks::sink> make_journal_output();

}  // namespace sinkd
