#include "config/definition.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace sinkd::config {
namespace {

namespace json = boost::json;
using enum YamlNode::Kind;

json::value value_of(const YamlNode& node) {
  json::value value;
  if (node.kind == scalar) {
    value = node.text;
  } else if (node.kind == list) {
    json::array& items = value.emplace_array();
    for (const Child& item : node.children) {
      items.push_back(value_of(*item.node));
    }
  } else if (node.kind == mapping) {
    json::object& entries = value.emplace_object();
    for (const Child& entry : node.children) {
      entries[entry.key] = value_of(*entry.node);
    }
  }
  return value;
}

NodePtr node_of(const json::value& value, Location where) {
  YamlNode node;
  if (const json::string* text = value.if_string()) {
    node = {.kind = scalar, .text = std::string(*text)};
  } else if (const json::array* items = value.if_array()) {
    node.kind = list;
    for (const json::value& item : *items) {
      node.children.push_back({.where = where, .node = node_of(item, where)});
    }
  } else if (const json::object* entries = value.if_object()) {
    node.kind = mapping;
    for (const auto& [key, entry] : *entries) {
      node.children.push_back({.key = key, .where = where, .node = node_of(entry, where)});
    }
  }
  return std::make_shared<YamlNode>(std::move(node));
}

}  // namespace

std::string definition_of(const YamlNode& entry) {
  return json::serialize(value_of(entry));
}

NodePtr with_definitions(const NodePtr& root, const Definitions& definitions) {
  YamlNode file = *root;
  const auto section = std::ranges::find(file.children, "streams", &Child::key);
  if (section == file.children.end()) {
    return root;
  }
  YamlNode streams = *section->node;
  for (Child& stream : streams.children) {
    if (const auto kept = definitions.find(stream.key); kept != definitions.end()) {
      json::error_code garbled;  // Then it is empty, which is reported like any mistake.
      stream.node = node_of(json::parse(kept->second, garbled), stream.where);
    }
  }
  section->node = std::make_shared<YamlNode>(std::move(streams));
  return std::make_shared<YamlNode>(std::move(file));
}

}  // namespace sinkd::config
