#include "connectors/file/glob.hpp"

#include <fnmatch.h>

#include <span>

namespace sinkd::file {
namespace {

bool parts_match(std::span<const std::string> parts, std::string_view path) {
  const std::size_t slash = path.find('/');
  const bool last = slash == std::string_view::npos;
  if (parts.front() == Glob::any_folders) {
    return parts_match(parts.subspan(1), path) ||
           (!last && parts_match(parts, path.substr(slash + 1)));
  }
  const std::string name(path.substr(0, slash));
  if (last != (parts.size() == 1) || ::fnmatch(parts.front().c_str(), name.c_str(), 0) != 0) {
    return false;
  }
  return last || parts_match(parts.subspan(1), path.substr(slash + 1));
}

}  // namespace

Glob Glob::anchored(const std::string& pattern, const std::filesystem::path& folder) {
  Glob glob{.text = pattern};
  const std::filesystem::path path(pattern);
  for (const auto& part : path.relative_path()) {
    const bool repeats = part == any_folders && !glob.parts.empty() && glob.parts.back() == part;
    if (!part.empty() && part != "." && !repeats) {
      glob.parts.push_back(part);
    }
  }
  if (glob.parts.empty() || glob.parts.back() == any_folders || pattern.ends_with('/')) {
    glob.parts.emplace_back("*");
  }
  std::filesystem::path root = path.is_absolute() ? "/" : folder;
  while (glob.parts.size() > 1 && !has_wildcard(glob.parts.front())) {
    root /= glob.parts.front();
    glob.parts.erase(glob.parts.begin());
  }
  glob.root = (root / "").lexically_normal();
  return glob;
}

Glob Glob::floating(const std::string& pattern, const std::filesystem::path& folder) {
  const bool anywhere = !pattern.contains('/') || pattern.starts_with(any_folders);
  return anchored(anywhere ? "/**/" + pattern : pattern, folder);
}

bool Glob::matches(std::string_view path) const {
  return path.starts_with(root) && parts_match(parts, path.substr(root.size()));
}

bool name_fits(const std::string& pattern, const std::string& name) {
  return ::fnmatch(pattern.c_str(), name.c_str(), FNM_PERIOD) == 0;
}

bool has_wildcard(std::string_view pattern) {
  return pattern.find_first_of("*?[\\") != std::string_view::npos;
}

std::string_view name_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::string_view folder_of(std::string_view path) {
  return path.substr(0, path.rfind('/') + 1);
}

}  // namespace sinkd::file
