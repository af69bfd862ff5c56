#include "config/variables.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdlib>
#include <iterator>

#include "config/credentials.hpp"
#include "config/files.hpp"
#include "config/limits.hpp"
#include "core/model/sandbox.hpp"
#include "core/model/text.hpp"

namespace sinkd::config {
namespace {

constexpr std::size_t most_problems = 16;  // Of one value.

Expansion failed(Expansion::Problem problem) {
  return {.problems = {std::move(problem)}};
}

/// Quotes nothing, since it may be a password that happens to hold `${`.
Expansion malformed() {
  return failed({.cause = "'${' does not start a valid variable",
                 .fix = "write ${NAME}, ${NAME:-default}, ${file:PATH} or ${credential:NAME}, or "
                        "$$ for a dollar"});
}

Expansion too_large() {
  return failed({.cause = "the variables together are too large, over the limit of " +
                          size_text(max_expanded_bytes)});
}

bool is_variable_name(std::string_view name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
         std::ranges::all_of(name,
                             [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

/// Of text that starts with `${`.
std::size_t closing_brace(std::string_view text) {
  std::size_t open = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '{') {
      ++open;
    } else if (text[at] == '}' && --open == 0) {
      return at;
    }
  }
  return std::string_view::npos;
}

void append(Expansion& whole, Expansion part) {
  whole.text += part.text;
  std::ranges::move(part.inserted, std::back_inserter(whole.inserted));
  if (whole.problems.size() < most_problems) {
    std::ranges::move(part.problems, std::back_inserter(whole.problems));
  }
}

std::expected<std::string, std::string> read_less_newline(const std::filesystem::path& path) {
  auto text = read_small_file(path);
  if (text && text->ends_with('\n')) {
    text->resize(text->size() - (text->ends_with("\r\n") ? 2 : 1));
  }
  return text;
}

/// Empty unless systemd has a part in it. Only what was typed is quoted: a variable may be secret.
std::string service_fix(std::string_view typed_path, const std::filesystem::path& path) {
  const Sandbox sandbox = Sandbox::of_this_process();
  if (const auto barrier = sandbox.hides(path)) {
    return fmt::format("{}: {}", barrier->cause, barrier->fix);
  }
  const bool closed_to_unit =
      !sandbox.unit().empty() && access(path.c_str(), R_OK) != 0 && errno == EACCES;
  if (!closed_to_unit && !is_among_credentials(path)) {
    return "";
  }
  const std::string_view name = typed_path.substr(typed_path.rfind('/') + 1);
  return how_to_get_credential(is_credential_name(name) ? name : "NAME");
}

}  // namespace

Expansion Expander::expand(std::string_view typed, std::size_t depth) {
  Expansion result;
  while (!typed.empty()) {
    if (typed.starts_with("${")) {
      const std::size_t end = closing_brace(typed);
      if (end == std::string_view::npos || depth >= max_depth) {
        return malformed();
      }
      append(result, resolve(typed.substr(2, end - 2), depth + 1));
      typed.remove_prefix(end + 1);
    } else {
      result.text += typed.front();
      typed.remove_prefix(typed.starts_with("$$") ? 2 : 1);
    }
  }
  return result;
}

std::set<std::string> Expander::file_texts() const {
  std::set<std::string> texts;
  for (const auto& [path, text] : files_) {
    if (text) {
      texts.insert(*text);
    }
  }
  return texts;
}

Expansion Expander::resolve(std::string_view inside, std::size_t depth) {
  constexpr std::string_view file_prefix = "file:";
  if (inside.starts_with(file_prefix)) {
    return from_file(inside.substr(file_prefix.size()), depth);
  }
  const std::size_t split = inside.find(":-");
  constexpr std::string_view credential_prefix = "credential:";
  if (inside.starts_with(credential_prefix) && split == std::string_view::npos) {
    return from_credential(std::string(inside.substr(credential_prefix.size())));
  }
  const std::string name(inside.substr(0, split));
  if (!is_variable_name(name)) {
    return malformed();
  }
  std::optional<std::string> value = environment_variable(name);
  if (split != std::string_view::npos && value.value_or("").empty()) {
    return expand(inside.substr(split + 2), depth);
  }
  if (!value && name == credentials_variable) {
    value = credentials_folder_by_hand();
  }
  if (!value) {
    return failed({.cause = fmt::format("the environment variable {} is not set", name),
                   .fix = name == credentials_variable
                              ? how_to_get_credential("NAME")
                              : fmt::format("set it, or write ${{{}:-default}}", name),
                   .absent = true});
  }
  return insert(*value);
}

Expansion Expander::from_file(std::string_view typed_path, std::size_t depth) {
  if (typed_path.empty() || typed_path.contains('\0')) {
    return malformed();
  }
  Expansion name = expand(typed_path, depth);
  if (!name.problems.empty()) {
    return name;
  }
  if (inserted_bytes_ > max_expanded_bytes) {
    return too_large();
  }
  const std::filesystem::path path = folder_ / name.text;
  const auto& text = read_once(path);
  if (text) {
    return insert(*text);
  }
  std::string fix = service_fix(typed_path, path);
  if (fix.empty() && !name.text.starts_with('/')) {
    fix = "the path starts at " + folder_.string();
  }
  return failed({.cause = fmt::format("${{file:{}}} cannot be read: {}", typed_path, text.error()),
                 .fix = fix,
                 .absent = true});
}

Expansion Expander::from_credential(const std::string& name) {
  if (!is_credential_name(name)) {
    return malformed();
  }
  if (inserted_bytes_ > max_expanded_bytes) {
    return too_large();
  }
  const auto& text = read_once(credential_path(name));
  if (text) {
    return insert(*text);
  }
  return failed({.cause = fmt::format("${{credential:{}}} cannot be read: {}", name, text.error()),
                 .fix = how_to_get_credential(name),
                 .absent = true});
}

const Expander::Text& Expander::read_once(const std::filesystem::path& path) {
  if (!files_.contains(path)) {
    files_.emplace(path, read_less_newline(path));
  }
  return files_.at(path);
}

Expansion Expander::insert(const std::string& text) {
  inserted_bytes_ += text.size();
  if (inserted_bytes_ > max_expanded_bytes) {
    return too_large();
  }
  return {.text = text, .inserted = {text}};
}

std::optional<std::string> environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): never changed
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

}  // namespace sinkd::config
