#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

// Iceberg's locations look like URIs, but nothing in them is escaped, so no URI parser fits.
namespace sinkd::iceberg::locations {

inline bool is_s3(std::string_view location) {
  return location.starts_with("s3://") || location.starts_with("s3a://") ||
         location.starts_with("s3n://");
}

/// Of `file:///a`, `file:/a` or `/a`.
inline std::optional<std::filesystem::path> local_path(std::string_view location) {
  if (location.starts_with("file:")) {
    location.remove_prefix(location.starts_with("file://") ? 7 : 5);
  }
  if (!location.starts_with('/') || location.contains('\0')) {
    return std::nullopt;
  }
  return location;
}

inline std::string_view folder_of(std::string_view location) {
  return location.substr(0, location.rfind('/'));
}

inline std::string_view name_of(std::string_view location) {
  return location.substr(location.rfind('/') + 1);
}

inline std::string_view without_final_slashes(std::string_view location) {
  return location.substr(0, location.find_last_not_of('/') + 1);
}

}  // namespace sinkd::iceberg::locations
