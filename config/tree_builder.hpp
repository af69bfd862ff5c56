#pragma once

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/mark.h>

#include <cstddef>
#include <exception>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/files.hpp"
#include "config/report.hpp"
#include "config/tree.hpp"
#include "config/yaml_node.hpp"

namespace sinkd::config {

/// Makes nodes from the parser's events, which unlike yaml-cpp's own tree show repeated keys and
/// aliases, and let limits apply before anything is expanded.
class TreeBuilder final : public YAML::EventHandler {
 public:
  /// Thrown, after reporting why, as the only way to stop the parser.
  struct Stop : std::exception {};

  TreeBuilder(const File& file, Extent& used, Report& report)
      : file_(file), used_(used), report_(report) {}

  /// Of the latest document. Null if there is none.
  [[nodiscard]] const Child& root() const { return root_; }
  [[nodiscard]] int last_line() const { return last_line_; }
  /// Where the innermost unfinished `[` or `{` is, or 0.
  [[nodiscard]] int open_bracket_line() const;
  /// Whether the tree is what its author saw.
  [[nodiscard]] bool faithful() const { return faithful_; }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override;
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override;
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override;
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override;
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override;
  void OnMapEnd() override { close(); }

 private:
  struct Built {
    NodePtr node;
    YAML::Mark mark;
    Extent extent;
    std::size_t depth = 0;
  };
  /// A list or a mapping that has not ended yet.
  struct Open {
    YamlNode node;
    YAML::Mark mark;
    YAML::anchor_t anchor = YAML::NullAnchor;
    bool bracketed = false;
    Extent used_before;
    std::size_t depth = 0;
    std::optional<Built> key;  ///< Waiting for its value.
    std::map<std::string, Location> keys;
    std::vector<NodePtr> bases;  ///< From `<<`.
  };

  void open(YamlNode::Kind kind, const YAML::Mark& mark, const std::string& tag,
            YAML::anchor_t anchor, YAML::EmitterStyle::value style);
  void close();
  void add_leaf(YamlNode node, const YAML::Mark& mark, YAML::anchor_t anchor);
  void add(const Built& built, YAML::anchor_t anchor);
  void add_entry(Open& parent, const Built& key, const NodePtr& value);
  void add_bases(Open& parent, Location where, const NodePtr& value);
  void spend(Extent extent, std::size_t depth, const YAML::Mark& mark);
  bool refuse_tag(const std::string& tag, const YAML::Mark& mark);
  [[nodiscard]] bool expects_key() const;
  [[nodiscard]] bool lacks_colon(const Built& key) const;
  [[nodiscard]] std::string_view text_from(const YAML::Mark& mark) const;
  [[nodiscard]] std::string path(std::string_view last = {}) const;
  [[nodiscard]] Location locate(const YAML::Mark& mark) const;

  const File& file_;
  Extent& used_;
  Report& report_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Built> anchors_;
  Child root_;
  int last_line_ = 1;
  bool faithful_ = true;
};

}  // namespace sinkd::config
