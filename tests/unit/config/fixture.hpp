#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "config/configuration.hpp"

namespace sinkd::config {

/// Lines 1 and 2 of a file: the connection `bus`.
inline const std::string bus = "connections:\n  bus: {type: queue, address: here}\n";
/// The keys that a sink needs, for use inside braces.
inline const std::string ends = "from: {files: a.log}, into: {connection: bus, topic: t}";

/// Loads files from a scratch folder, with two made-up connectors: local `files` as a source, and
/// a `queue` as a destination. Their plans show what they read in `fixed`.
class Loading : public testing::Test {
 protected:
  Loading();
  ~Loading() override;

  void write(const std::filesystem::path& name, std::string_view text) const;
  void set_variable(const std::string& name, const std::string& value);

  /// Fails the test if the text has a mistake.
  Configuration valid(std::string_view text, Variables variables = Variables::required);
  /// With the scratch folder taken off each file's name.
  Mistakes mistakes(std::string_view text, Variables variables = Variables::required);
  /// Of `sinkd.yaml` as it is.
  Mistakes mistakes_on_disk(Variables variables = Variables::required);
  /// The mistakes noted when `read` is given this YAML, at line 4, as a connector's value.
  Mistakes probe(const std::string& yaml, std::function<void(const Value&)> read);

  std::filesystem::path folder;
  Connectors connectors;

 private:
  std::vector<std::string> variables_;
};

/// Matches mistakes that are just one, which starts with `start` and holds `part`.
inline auto is_only(const std::string& start, const std::string& part = "") {
  return testing::ElementsAre(testing::AllOf(testing::StartsWith(start), testing::HasSubstr(part)));
}

}  // namespace sinkd::config
