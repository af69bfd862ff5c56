#pragma once

#include <string>

#include "config/configuration.hpp"
#include "config/yaml_node.hpp"

// A stream's entry as JSON, with its variables not expanded: what a run keeps over a restart.

namespace sinkd::config {

std::string definition_of(const YamlNode& entry);

/// The same file, with these in place of the entries of `streams` that have their names.
NodePtr with_definitions(const NodePtr& root, const Definitions& definitions);

}  // namespace sinkd::config
