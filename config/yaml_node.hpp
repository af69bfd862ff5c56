#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "config/report.hpp"

namespace sinkd::config {

struct YamlNode;
using NodePtr = std::shared_ptr<const YamlNode>;

/// An entry of a mapping, or with no key an item of a list.
struct Child {
  std::string key;
  Location where;
  NodePtr node;
};

/// YAML with its aliases and `<<` resolved, and no key twice in a mapping.
struct YamlNode {
  enum class Kind : std::uint8_t { empty, scalar, list, mapping };

  Kind kind = Kind::empty;
  std::string text;
  std::vector<Child> children;
  /// A mistake was reported in it, so its text is not to be trusted, or a key may be missing.
  bool damaged = false;

  [[nodiscard]] const Child* find(std::string_view key) const {
    const auto found = std::ranges::find(children, key, &Child::key);
    return kind != Kind::mapping || found == children.end() ? nullptr : &*found;
  }
};

}  // namespace sinkd::config
