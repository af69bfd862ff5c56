#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "config/configuration.hpp"
#include "config/report.hpp"
#include "config/value.hpp"
#include "config/variables.hpp"
#include "config/yaml_node.hpp"

namespace sinkd::config {

/// What all the values of one load share.
struct Reading {
  Reading(const std::filesystem::path& main_file, Variables wanted);

  /// Those that connectors named, and all that came from files.
  [[nodiscard]] std::set<std::string> all_secrets() const;

  std::filesystem::path folder;
  Variables variables;
  Expander expander;
  Report report;
  Report unchecked;  ///< What `Variables::optional` excuses.
  std::map<NodePtr, Expansion> expansions;
  std::set<std::string> secrets;
  std::set<std::string> settled;  ///< The paths about which there is no more to say.
  /// The valid key nearest to each unknown one, which aliases may bring up many times.
  std::map<Location, std::optional<std::string>> meant_keys;
  std::size_t names_compared = 0;
};

struct Value::Place {
  std::shared_ptr<Reading> reading;
  NodePtr node;    ///< Null if the file does not set it.
  Location where;  ///< Of its key, or else of the nearest key above it.
  std::string path;
  bool in_doubt = false;  ///< A mistake above it may be why it is not set.

  [[nodiscard]] bool is(YamlNode::Kind kind) const { return node && node->kind == kind; }
  [[nodiscard]] Value child(const Child& entry, std::string child_path) const;

  /// Whether it has a mistake already, or follows from one.
  [[nodiscard]] bool settled() const;
  /// Notes a mistake, unless it is settled.
  void note(std::string_view cause, std::string_view fix = {}) const;
  /// Notes that it is not `wanted`.
  void note_wrong_shape(std::string_view wanted) const;
  /// Notes that its text is not `wanted`.
  void note_wrong_text(std::string_view wanted, std::string_view fix = {}) const;
  /// Notes that its text is none of `names`, which are those of a `kind` of thing.
  void note_unknown_name(std::string_view kind, const std::vector<std::string_view>& names) const;

  /// Whether it is a mapping. Notes a mistake if it is a list or a single value.
  [[nodiscard]] bool expect_mapping() const;
  /// Whether it is a single value. Notes a mistake if it is set to anything else.
  [[nodiscard]] bool expect_scalar() const;
  /// Its text with variables expanded, if that can be told.
  [[nodiscard]] std::optional<std::string> text() const;
  /// Of a scalar. Notes nothing.
  [[nodiscard]] const Expansion& expansion() const;

  /// Of everything in it, as it was read. The order of keys does not count.
  [[nodiscard]] std::size_t digest() const;
};

/// The nearest of `names`, or failing that a list of them, as the fix for a mistake.
std::string suggest(std::string_view word, const std::vector<std::string_view>& names);

}  // namespace sinkd::config
