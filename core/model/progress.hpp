#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace sinkd {

/// How far a job has got. The destination keeps it, and commits it together with the data.
/// Keys and values are short UTF-8 texts; a value is never empty.
using Progress = std::map<std::string, std::string, std::less<>>;

/// The entries of a Progress that changed. No value removes the entry.
using Delta = std::map<std::string, std::optional<std::string>, std::less<>>;

void apply_delta(Progress& progress, const Delta& delta);

/// Adds `later` to `delta`, with `prefix` before each of its keys.
void merge_delta(Delta& delta, const Delta& later, std::string_view prefix = {});

/// The entries whose keys start with `prefix`, without it.
Progress section(const Progress& progress, std::string_view prefix);

/// Starts the keys of all that a connector remembers about one table, by its full name.
/// Resetting the table removes them.
std::string table_prefix(std::string_view table);

}  // namespace sinkd
