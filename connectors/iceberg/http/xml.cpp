#include "connectors/iceberg/http/xml.hpp"

#include <fmt/core.h>

#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

namespace sinkd::iceberg::http {
namespace {

namespace tree = boost::property_tree;

void gather(const tree::ptree& parent, const std::string& prefix,
            std::map<std::string, std::vector<std::string>>& texts) {
  for (const auto& [name, child] : parent) {
    texts[prefix + name].push_back(child.data());
    gather(child, prefix + name + '.', texts);
  }
}

}  // namespace

Xml::Xml(const std::string& document) {
  std::istringstream input(document);
  tree::ptree root;
  try {
    tree::read_xml(input, root);
  } catch (const tree::xml_parser_error&) {
    return;
  }
  gather(root, "", texts_);
}

std::string Xml::text(const std::string& path) const {
  return has(path) ? texts_.at(path).front() : "";
}

std::vector<std::string> Xml::texts(const std::string& path) const {
  return has(path) ? texts_.at(path) : std::vector<std::string>();
}

std::string Xml::complaint(const std::string& path) const {
  const std::string message = text(path + ".Message");
  return text(path + ".Code") + (message.empty() ? "" : ": ") + message;
}

std::string xml_element(std::string_view name, const std::string& text) {
  return fmt::format("<{0}>{1}</{0}>", name, tree::xml_parser::encode_char_entities(text));
}

}  // namespace sinkd::iceberg::http
