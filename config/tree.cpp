#include "config/tree.hpp"

#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <utility>

#include "config/syntax.hpp"
#include "config/tree_builder.hpp"

namespace sinkd::config {
namespace {

using enum YamlNode::Kind;

NodePtr read_only_document(YAML::Parser& parser, TreeBuilder& builder, Report& report) {
  parser.HandleNextDocument(builder);
  const Child root = builder.root();
  // Never a loop: after a stray comma, the parser finds empty documents without end.
  if (parser.HandleNextDocument(builder) && (builder.root().node->kind != empty || parser)) {
    report.add_fatal(builder.root().where, "a second YAML document starts here",
                     "remove the '---' or stray text before it, and do not indent the first key");
    return nullptr;
  }
  if (!builder.faithful()) {
    return nullptr;
  }
  if (!root.node || root.node->kind == empty) {
    return std::make_shared<YamlNode>(YamlNode{.kind = mapping});
  }
  if (root.node->kind != mapping) {
    report.add_fatal(root.where, "expected 'key: value' lines at the top level, such as 'sinks:'");
    return nullptr;
  }
  return root.node;
}

/// A top-level key, with what every file gives for it.
class Section {
 public:
  explicit Section(const Child& first) : first_(first), merged_(*first.node) {
    for (const Child& entry : merged_.children) {
      seen_.emplace(entry.key, entry.where);
    }
  }

  void add(const Child& more, Report& report) {
    const std::string path = key_path({}, more.key);
    if (!holds_entries(merged_) || !holds_entries(*more.node)) {
      const Child& odd = holds_entries(*more.node) ? first_ : more;
      if (merged_.kind == mapping || more.node->kind == mapping || odd.node->kind == list) {
        report.add(odd.where, path, "expected a mapping, since another file gives this key too");
      } else {
        report.add_repeat(path, first_.where, more.where);
      }
      merged_.damaged = true;
      return;
    }
    merged_.damaged |= more.node->damaged;
    for (const Child& entry : more.node->children) {
      if (const auto [earlier, fresh] = seen_.emplace(entry.key, entry.where); fresh) {
        merged_.kind = mapping;
        merged_.children.push_back(entry);
      } else {
        report.add_repeat(key_path(path, entry.key), earlier->second, entry.where);
      }
    }
  }

  Child take() {
    first_.node = std::make_shared<YamlNode>(std::move(merged_));
    return first_;
  }

 private:
  static bool holds_entries(const YamlNode& node) {
    return node.kind == mapping || node.kind == empty;
  }

  Child first_;
  YamlNode merged_;
  std::map<std::string, Location> seen_;
};

}  // namespace

NodePtr parse_file(const File& file, Extent& used, Report& report) {
  if (used.over_limit() || !check_characters(file, report)) {
    return nullptr;
  }
  // yaml-cpp overlooks an unclosed quote if the text ends in LF, so it ends in a comment.
  std::istringstream stream(file.text + "#");
  TreeBuilder builder(file, used, report);
  try {
    YAML::Parser parser(stream);
    return read_only_document(parser, builder, report);
  } catch (const YAML::Exception& error) {
    const Slip slip =
        explain_syntax_error(file.text, {.message = error.msg,
                                         .line = error.mark.line + 1,
                                         .last_good_line = builder.last_line(),
                                         .bracket_line = builder.open_bracket_line()});
    report.add_fatal({.file = file.id, .line = slip.line}, slip.cause, slip.fix);
    return nullptr;
  } catch (const TreeBuilder::Stop&) {
    return nullptr;
  }
}

NodePtr parse_and_merge(const std::vector<File>& files, Report& report) {
  YamlNode root{.kind = mapping};
  std::map<std::string, Section> sections;
  Extent used;
  for (const File& file : files) {
    const NodePtr top = parse_file(file, used, report);
    if (!top) {
      continue;
    }
    root.damaged |= top->damaged;
    for (const Child& entry : top->children) {
      if (entry.key.starts_with("x-")) {
        continue;
      }
      if (const auto [section, fresh] = sections.try_emplace(entry.key, entry); !fresh) {
        section->second.add(entry, report);
      }
    }
  }
  for (auto& [key, section] : sections) {
    root.children.push_back(section.take());
  }
  return std::make_shared<YamlNode>(std::move(root));
}

}  // namespace sinkd::config
