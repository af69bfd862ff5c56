#include "tests/unit/iceberg_catalog/fixture.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <boost/json/parse.hpp>
#include <cstdlib>
#include <fstream>
#include <vector>

namespace sinkd::iceberg {

Isolated::Isolated()
    : folder(std::filesystem::temp_directory_path() / fmt::format("sinkd-iceberg-{}", getpid())) {
  std::filesystem::create_directories(folder);
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    names.emplace_back(setting.substr(0, setting.find('=')));
  }
  for (const std::string& name : names) {
    if (name.starts_with("AWS_")) {
      unsetenv(name.c_str());
    }
  }
  set_variable("AWS_EC2_METADATA_DISABLED", "true");
  set_variable("HOME", folder);
  set_variable("no_proxy", "*");
}

Isolated::~Isolated() {
  std::filesystem::remove_all(folder);
}

void Isolated::set_variable(const std::string& name, const std::string& value) {
  setenv(name.c_str(), value.c_str(), 1);
}

std::string Isolated::write(const std::string& name, std::string_view text) const {
  const std::filesystem::path file = folder / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file) << text;
  return file;
}

std::expected<Connection, config::Mistakes> Isolated::read(const std::string& keys) const {
  Connection connection;
  const auto keep = [&](const config::Value& value) {
    connection = read_connection(value);
    return config::Endpoints();
  };
  const auto loaded = config::load(
      write("sinkd.yaml", fmt::format("connections:\n  lake: {{type: iceberg, {}}}\n", keys)),
      {.by_type = {{"iceberg", keep}}});
  if (!loaded) {
    return std::unexpected(loaded.error());
  }
  return connection;
}

std::unique_ptr<Catalog> Isolated::open(const std::string& keys) const {
  return read(keys).value().make_catalog();
}

json::object object(std::string_view text) {
  return json::parse(text).as_object();
}

json::array array(std::string_view text) {
  return json::parse(text).as_array();
}

}  // namespace sinkd::iceberg
