#include "config/place.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <system_error>
#include <utility>

namespace sinkd::config {
namespace {

using enum YamlNode::Kind;

std::filesystem::path folder_of(const std::filesystem::path& file) {
  std::error_code no_working_directory;  // Then the file cannot be read either, which is reported.
  return std::filesystem::absolute(file, no_working_directory).lexically_normal().parent_path();
}

std::size_t digest_of(const NodePtr& node, const Reading& reading) {
  const std::hash<std::string> hash;
  if (node->kind == scalar) {
    const auto expanded = reading.expansions.find(node);
    return hash("=" + (expanded == reading.expansions.end() ? node->text : expanded->second.text));
  }
  if (node->kind == list && node->children.size() == 1) {
    return digest_of(node->children.front().node, reading);
  }
  std::vector<std::string> parts;
  parts.reserve(node->children.size());
  for (const Child& child : node->children) {
    parts.push_back(fmt::format("{}:{}", hash(child.key), digest_of(child.node, reading)));
  }
  if (node->kind == mapping) {
    std::ranges::sort(parts);
  }
  return hash(fmt::to_string(fmt::join(parts, ",")));
}

}  // namespace

Reading::Reading(const std::filesystem::path& main_file, Variables wanted)
    : folder(folder_of(main_file)), variables(wanted), expander(folder) {}

std::set<std::string> Reading::all_secrets() const {
  std::set<std::string> all = expander.file_texts();
  all.insert(secrets.begin(), secrets.end());
  all.erase("");
  return all;
}

Value Value::Place::child(const Child& entry, std::string child_path) const {
  const bool absent_for_a_reason = !entry.node && (is(mapping) ? node->damaged : settled());
  return Value(std::make_shared<Place>(Place{.reading = reading,
                                             .node = entry.node,
                                             .where = entry.where,
                                             .path = std::move(child_path),
                                             .in_doubt = absent_for_a_reason}));
}

bool Value::Place::settled() const {
  return in_doubt || (node && node->damaged) || reading->settled.contains(path);
}

void Value::Place::note(std::string_view cause, std::string_view fix) const {
  if (!settled()) {
    reading->report.add(where, path, cause, fix);
    reading->settled.insert(path);
  }
}

void Value::Place::note_wrong_shape(std::string_view wanted) const {
  if (is(empty)) {
    note("has no value",
         "give one or remove the key; null, ~ and text that starts with # or & "
         "need quotes");
  } else if (is(scalar)) {
    note(fmt::format("expected {}, not a single value", wanted));
  } else {
    note(fmt::format("expected {}, not a {}", wanted,
                     is(YamlNode::Kind::list) ? "list" : "mapping"));
  }
}

void Value::Place::note_wrong_text(std::string_view wanted, std::string_view fix) const {
  note(fmt::format("expected {}, not '{}'", wanted, excerpt(node->text)), fix);
}

void Value::Place::note_unknown_name(std::string_view kind,
                                     const std::vector<std::string_view>& names) const {
  // Comparing thousands of wrong names with thousands of right ones would take minutes.
  constexpr std::size_t max_comparisons = 100'000;
  const bool affordable = reading->names_compared < max_comparisons;
  reading->names_compared += names.size();
  note(fmt::format("unknown {} '{}'", kind, excerpt(node->text)),
       affordable ? suggest(expansion().text, names) : "");
}

bool Value::Place::expect_mapping() const {
  if (is(scalar) || is(YamlNode::Kind::list)) {
    note_wrong_shape("a mapping ('key: value', with a space after the colon)");
  }
  return is(mapping);
}

bool Value::Place::expect_scalar() const {
  if (node && !is(scalar)) {
    note_wrong_shape("a single value");
  }
  return is(scalar) && !node->damaged;
}

std::optional<std::string> Value::Place::text() const {
  if (!expect_scalar()) {
    return std::nullopt;
  }
  const Expansion& expanded = expansion();
  for (const Expansion::Problem& problem : expanded.problems) {
    const bool excused = problem.absent && reading->variables == Variables::optional;
    (excused ? reading->unchecked : reading->report).add(where, path, problem.cause, problem.fix);
    reading->settled.insert(path);
  }
  if (expanded.text.contains('\0')) {
    note("holds a NUL character", "remove it; a file that ${file:PATH} names must be UTF-8 text");
    return std::nullopt;
  }
  return expanded.problems.empty() ? std::optional(expanded.text) : std::nullopt;
}

const Expansion& Value::Place::expansion() const {
  const auto [entry, fresh] = reading->expansions.try_emplace(node);
  if (fresh) {
    entry->second = reading->expander.expand(node->text);
  }
  return entry->second;
}

std::size_t Value::Place::digest() const {
  return node ? digest_of(node, *reading) : 0;
}

std::string suggest(std::string_view word, const std::vector<std::string_view>& names) {
  constexpr std::ptrdiff_t most_listed = 20;
  if (const std::optional<std::string> nearest = nearest_name(word, names)) {
    return fmt::format("did you mean '{}'?", excerpt(*nearest));
  }
  if (names.empty()) {
    return "none is defined";
  }
  const auto end = names.begin() + std::min(std::ssize(names), most_listed);
  return fmt::format("valid here: {}{}", fmt::join(names.begin(), end, ", "),
                     end == names.end() ? "" : ", ...");
}

}  // namespace sinkd::config
