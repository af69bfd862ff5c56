#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/directory/settings.hpp"
#include "core/model/plan.hpp"

// What the published folders and files are called.
namespace sinkd::directory {

using Stamp = std::chrono::sys_time<std::chrono::microseconds>;

Stamp stamp_now();

/// Any text as one visible name in a folder, short enough for two to be joined.
std::string safe_name(std::string_view text);

/// The last part of the path of a table's folder.
std::string folder_name(const Settings& settings, const Table& table);

/// From the root. A load keeps the date on which its run began.
std::filesystem::path folder_of(const Settings& settings, const JobContext& job, const Table& table,
                                Stamp now);

/// What `folder_of` may give on any day and in any run, as a shell's pattern.
std::filesystem::path folder_pattern(const Settings& settings, const Table& table);

/// Like `20260911T212514616000Z-sinkd-orders.csv`.
std::string file_name(const JobContext& job, Stamp stamp, std::string_view extension);

/// Nothing unless the name is like that of some job's file.
std::optional<WallTime> time_in_name(const std::string& name);

/// The same time, to the microsecond, as it is spelt there.
std::string_view stamp_in_name(std::string_view name);

/// Whether `file_name` could have given this name, in any format.
bool is_file_of(const JobContext& job, std::string_view name);

}  // namespace sinkd::directory
