#include "config/tree_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "config/limits.hpp"
#include "config/syntax.hpp"
#include "core/model/text.hpp"

namespace sinkd::config {
namespace {

using enum YamlNode::Kind;

// The tags that yaml-cpp gives to what has none.
constexpr std::string_view plain_tag = "?";
constexpr std::string_view quoted_tag = "!";

}  // namespace

int TreeBuilder::open_bracket_line() const {
  return !open_.empty() && open_.back().bracketed ? locate(open_.back().mark).line : 0;
}

void TreeBuilder::OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) {
  const bool is_name = expects_key() && text_from(mark).starts_with("null");
  add_leaf(is_name ? YamlNode{.kind = scalar, .text = "null"} : YamlNode{}, mark, anchor);
}

void TreeBuilder::OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) {
  const auto found = anchors_.find(anchor);
  if (found == anchors_.end()) {
    report_.add_fatal(locate(mark), "this alias is inside its own anchor, so it never ends");
    throw Stop();
  }
  Built alias = found->second;
  alias.mark = mark;
  spend(alias.extent, alias.depth, mark);
  add(alias, YAML::NullAnchor);
}

void TreeBuilder::OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                           const std::string& value) {
  last_line_ = locate(mark).line;
  if (const auto slip = tag == plain_tag ? find_lookalike(value) : std::nullopt) {
    report_.add_fatal({.file = file_.id, .line = last_line_}, slip->cause, slip->fix);
    faithful_ = false;
  }
  add_leaf({.kind = scalar, .text = value, .damaged = refuse_tag(tag, mark)}, mark, anchor);
}

void TreeBuilder::OnSequenceStart(const YAML::Mark& mark, const std::string& tag,
                                  YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
  open(list, mark, tag, anchor, style);
}

void TreeBuilder::OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                             YAML::EmitterStyle::value style) {
  open(mapping, mark, tag, anchor, style);
}

void TreeBuilder::open(YamlNode::Kind kind, const YAML::Mark& mark, const std::string& tag,
                       YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
  const Extent used_before = used_;
  spend({.nodes = 1}, 1, mark);
  open_.push_back({.node = {.kind = kind, .damaged = refuse_tag(tag, mark)},
                   .mark = mark,
                   .anchor = anchor,
                   .bracketed = style == YAML::EmitterStyle::Flow,
                   .used_before = used_before});
}

void TreeBuilder::close() {
  Open ended = std::move(open_.back());
  open_.pop_back();
  // A mapping's own keys win over those of its bases, and an earlier base over a later one.
  for (const NodePtr& base : ended.bases) {
    ended.node.damaged |= base->damaged;
    for (const Child& child : base->children) {
      if (ended.keys.emplace(child.key, child.where).second) {
        ended.node.children.push_back(child);
      }
    }
  }
  add({.node = std::make_shared<YamlNode>(std::move(ended.node)),
       .mark = ended.mark,
       .extent = {.nodes = used_.nodes - ended.used_before.nodes,
                  .bytes = used_.bytes - ended.used_before.bytes},
       .depth = ended.depth + 1},
      ended.anchor);
}

void TreeBuilder::add_leaf(YamlNode node, const YAML::Mark& mark, YAML::anchor_t anchor) {
  const Extent extent{.nodes = 1, .bytes = node.text.size()};
  spend(extent, 0, mark);
  add({.node = std::make_shared<YamlNode>(std::move(node)), .mark = mark, .extent = extent},
      anchor);
}

void TreeBuilder::add(const Built& built, YAML::anchor_t anchor) {
  if (anchor != YAML::NullAnchor) {
    anchors_[anchor] = built;
  }
  if (open_.empty()) {
    root_ = {.where = locate(built.mark), .node = built.node};
    return;
  }
  Open& parent = open_.back();
  parent.depth = std::max(parent.depth, built.depth);
  if (parent.node.kind == list) {
    // The mark of an empty item is that of whatever follows it.
    const int line = built.node->kind == empty ? last_line_ : locate(built.mark).line;
    parent.node.children.push_back(
        {.where = {.file = file_.id, .line = line, .column = built.mark.column},
         .node = built.node});
  } else if (const std::optional<Built> key = std::exchange(parent.key, std::nullopt)) {
    add_entry(parent, *key, built.node);
  } else {
    parent.key = built;
  }
}

void TreeBuilder::add_entry(Open& parent, const Built& key, const NodePtr& value) {
  const std::string& name = key.node->text;
  const Location where = locate(key.mark);
  if (key.node->kind != scalar || name.empty() || name.contains('\0')) {
    report_.add(where, path(), "a key here is not a name",
                "put quotes around a value that starts with { or [");
    parent.node.damaged = true;
  } else if (value->kind == empty && lacks_colon(key)) {
    // Not shown: it may be `password:abc`, or the second half of `{password: abc,def}`.
    report_.add(where, path(), "expected 'key: value', with a space after the colon",
                "put quotes around a value that starts with { or holds a comma");
    parent.node.damaged = true;
  } else if (name == "<<" && text_from(key.mark).starts_with("<<")) {
    add_bases(parent, where, value);
  } else if (const auto [first, fresh] = parent.keys.emplace(name, where); fresh) {
    parent.node.children.push_back({.key = name, .where = where, .node = value});
  } else {
    report_.add_repeat(path(name), first->second, where);
  }
}

void TreeBuilder::add_bases(Open& parent, Location where, const NodePtr& value) {
  for (const Child& base :
       value->kind == list ? value->children : std::vector{Child{.node = value}}) {
    if (base.node->kind == mapping) {
      parent.bases.push_back(base.node);
    } else {
      report_.add(where, path("<<"), "expected a mapping or a list of mappings",
                  "write it as '<<: *name'");
      parent.node.damaged = true;
    }
  }
}

void TreeBuilder::spend(Extent extent, std::size_t depth, const YAML::Mark& mark) {
  used_.nodes += extent.nodes;
  used_.bytes += extent.bytes;
  if (used_.over_limit()) {
    report_.add_fatal(locate(mark),
                      fmt::format("with its aliases written out the configuration is too large, "
                                  "over the limit of {} keys and values or {}",
                                  max_nodes, size_text(max_expanded_bytes)));
    throw Stop();
  }
  if (open_.size() + depth > max_depth) {
    report_.add_fatal(locate(mark),
                      fmt::format("nested too deeply, over the limit of {} levels", max_depth));
    throw Stop();
  }
}

bool TreeBuilder::refuse_tag(const std::string& tag, const YAML::Mark& mark) {
  const bool tagged = !tag.empty() && tag != plain_tag && tag != quoted_tag;
  if (tagged) {
    report_.add(locate(mark), path(),
                "a value that starts with ! is a YAML tag, and sinkd has none",
                "remove the tag, or put the value in quotes");
  }
  return tagged;
}

bool TreeBuilder::expects_key() const {
  return !open_.empty() && open_.back().node.kind == mapping && !open_.back().key;
}

bool TreeBuilder::lacks_colon(const Built& key) const {
  const std::string_view text = text_from(key.mark);
  const std::size_t quotes = text.starts_with('"') || text.starts_with('\'') ? 1 : 0;
  if (!text.substr(quotes).starts_with(key.node->text)) {
    return false;
  }
  const std::size_t next = text.find_first_not_of(" \t", key.node->text.size() + (2 * quotes));
  return next == std::string_view::npos || text[next] != ':';
}

std::string_view TreeBuilder::text_from(const YAML::Mark& mark) const {
  return std::string_view(file_.text).substr(std::min<std::size_t>(mark.pos, file_.text.size()));
}

std::string TreeBuilder::path(std::string_view last) const {
  std::string dotted;
  for (const Open& level : open_) {
    if (level.key) {
      dotted = key_path(dotted, level.key->node->text);
    }
  }
  return last.empty() ? dotted : key_path(dotted, last);
}

Location TreeBuilder::locate(const YAML::Mark& mark) const {
  return {.file = file_.id, .line = mark.line + 1, .column = mark.column};
}

}  // namespace sinkd::config
