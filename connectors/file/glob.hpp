#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace sinkd::file {

/// A shell pattern for paths, in which `**` stands for any number of folders.
struct Glob {
  static constexpr std::string_view any_folders = "**";

  std::string text;                ///< As the user wrote it.
  std::string root;                ///< The folder above the first wildcard. Ends in a slash.
  std::vector<std::string> parts;  ///< A pattern for each level below it. The last is for files.

  /// A relative pattern starts at `folder`.
  static Glob anchored(const std::string& pattern, const std::filesystem::path& folder);
  /// Likewise, but a bare name, or a pattern that starts with `**`, matches in any folder.
  static Glob floating(const std::string& pattern, const std::filesystem::path& folder);

  /// Whether an absolute path fits. Wildcards match hidden names too.
  [[nodiscard]] bool matches(std::string_view path) const;
};

/// As in a shell, a wildcard does not match a leading dot.
bool name_fits(const std::string& pattern, const std::string& name);

bool has_wildcard(std::string_view pattern);

/// What follows the last slash.
std::string_view name_of(std::string_view path);

/// Up to and including the last slash.
std::string_view folder_of(std::string_view path);

}  // namespace sinkd::file
