#pragma once

#include <map>
#include <string>
#include <string_view>

#include "connectors/iceberg/http/aws/signature.hpp"

// What AWS's tools read from variables and from the shared files.
namespace sinkd::iceberg::aws {

/// Empty if it is unset.
std::string variable(const std::string& name);

/// One profile's settings, from both the shared files as they are now.
class Profile {
 public:
  explicit Profile(std::string name);
  /// The one that AWS_PROFILE names, or else `default`.
  static Profile chosen();

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Empty if it is unset.
  std::string operator[](const std::string& key) const;

 private:
  void read(const std::string& file, const std::string& heading);

  std::string name_;
  std::map<std::string, std::string> settings_;
};

/// That of the variables, or of the chosen profile, or `us-east-1`.
std::string usual_region();

/// The address that the variables give for the service. Empty if they give none.
std::string endpoint_variable(std::string_view service);

/// That address, or else Amazon's own.
Result<http::Url> endpoint_of(const Scope& scope);

/// Whether it can be one part of a host's name, as any region can.
bool is_label(std::string_view name);

}  // namespace sinkd::iceberg::aws
