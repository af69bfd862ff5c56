#pragma once

#include <cstddef>
#include <expected>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sinkd::config {

/// A value with its variables replaced.
struct Expansion {
  struct Problem {
    std::string cause;
    std::string fix;
    bool absent = false;  ///< It is well written, and what it names is not there.
  };

  std::string text;
  std::vector<std::string> inserted;  ///< What the variables held.
  std::vector<Problem> problems;
};

/// Expands `${NAME}`, `${NAME:-default}`, `${file:PATH}`, `${credential:NAME}` and `$$`. A default
/// and a path may hold variables themselves; what a variable holds is taken as it is.
class Expander {
 public:
  /// A relative path starts at `folder`.
  explicit Expander(std::filesystem::path folder) : folder_(std::move(folder)) {}

  Expansion expand(std::string_view typed, std::size_t depth = 0);
  /// What each file and credential held.
  [[nodiscard]] std::set<std::string> file_texts() const;

 private:
  using Text = std::expected<std::string, std::string>;

  Expansion resolve(std::string_view inside, std::size_t depth);
  Expansion from_file(std::string_view typed_path, std::size_t depth);
  Expansion from_credential(const std::string& name);
  const Text& read_once(const std::filesystem::path& path);
  Expansion insert(const std::string& text);

  std::filesystem::path folder_;
  /// Each is read once, so that all its uses agree.
  std::map<std::filesystem::path, Text> files_;
  std::size_t inserted_bytes_ = 0;
};

/// Empty if it is unset.
std::optional<std::string> environment_variable(const std::string& name);

}  // namespace sinkd::config
