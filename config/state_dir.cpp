#include "config/state_dir.hpp"

#include <memory>
#include <sstream>
#include <string>
#include <string_view>

#include "config/configuration.hpp"
#include "config/files.hpp"
#include "config/place.hpp"
#include "config/tree.hpp"
#include "config/variables.hpp"

namespace sinkd::config {
namespace {

constexpr std::string_view state_dir_key = "state_dir";

/// The file with every line blanked but those that hold the key, or a value below the key.
File lines_about_state_dir(const File& file) {
  File kept{.id = file.id};
  std::istringstream lines(file.text);
  bool value_follows = false;
  for (std::string line; std::getline(lines, line); kept.text += '\n') {
    const std::string_view code = std::string_view(line).substr(0, line.find('#'));
    if (code.contains(state_dir_key) || (value_follows && line.starts_with(' '))) {
      kept.text += line;
      const std::size_t last = code.find_last_not_of(' ');
      value_follows = last == std::string_view::npos || code[last] == ':';
    } else {
      value_follows = false;
    }
  }
  return kept;
}

}  // namespace

std::filesystem::path read_state_dir(const Value& state_dir) {
  if (state_dir) {
    return state_dir.path();
  }
  // systemd joins the folders of several `StateDirectory=` settings with colons.
  const std::string folders = environment_variable("STATE_DIRECTORY").value_or("");
  const std::string first = folders.substr(0, folders.find(':'));
  return state_dir.folder() / (first.empty() ? "state" : first);
}

std::expected<std::filesystem::path, Mistakes> find_state_dir(const std::filesystem::path& file) {
  const auto reading = std::make_shared<Reading>(file, Variables::required);
  const std::vector<File> files = read_files(file, reading->report);
  if (files.empty()) {
    return std::unexpected(reading->report.lines());
  }
  Value::Place place{.reading = reading, .path = std::string(state_dir_key)};
  Extent used;
  for (const File& each : files) {
    NodePtr top = each.text.contains(state_dir_key) ? parse_file(each, used, reading->report)
                                                    : std::make_shared<YamlNode>();
    if (!top) {
      Extent used_by_lines;
      top = parse_file(lines_about_state_dir(each), used_by_lines, reading->report);
    }
    if (!top) {
      return std::unexpected(reading->report.lines());
    }
    if (const Child* entry = top->find(state_dir_key)) {
      place.node = entry->node;
      place.where = entry->where;
      break;
    }
  }
  const Value state_dir(std::make_shared<Value::Place>(place));
  std::filesystem::path folder = read_state_dir(state_dir);
  if (state_dir.unknown()) {
    return std::unexpected(reading->report.lines(reading->all_secrets()));
  }
  return folder;
}

}  // namespace sinkd::config
