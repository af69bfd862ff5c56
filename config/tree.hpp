#pragma once

#include <cstddef>
#include <vector>

#include "config/files.hpp"
#include "config/limits.hpp"
#include "config/report.hpp"
#include "config/yaml_node.hpp"

namespace sinkd::config {

/// How much YAML amounts to with every alias written out.
struct Extent {
  std::size_t nodes = 0;
  std::size_t bytes = 0;

  [[nodiscard]] bool over_limit() const { return nodes > max_nodes || bytes > max_expanded_bytes; }
};

/// The file's top-level mapping, which is added to `used`. Null if a mistake hides it.
NodePtr parse_file(const File& file, Extent& used, Report& report);

/// One top-level mapping from all the files, without their `x-` keys. Each file may add entries to
/// a section such as `sinks`.
NodePtr parse_and_merge(const std::vector<File>& files, Report& report);

}  // namespace sinkd::config
