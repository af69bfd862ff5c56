#pragma once

#include <cstdint>

#include "connectors/file/file_set.hpp"

namespace sinkd::file {

/// Closes each file that has left its name, once it is delivered and its writer has gone.
void release_finished(FileSet& files, Instant now);

/// Where descriptors are scarce, moves them from delivered files to those that still need them.
void share_descriptors(FileSet& files);

/// The disk that deleted files take up because they are held.
std::uint64_t held_deleted_bytes(FileSet& files);

/// Closes deleted files until they take up no more than `limit`: first those that nothing needs,
/// then the oldest.
void give_up_beyond(std::uint64_t limit, FileSet& files);

}  // namespace sinkd::file
