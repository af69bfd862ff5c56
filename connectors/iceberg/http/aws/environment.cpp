#include "connectors/iceberg/http/aws/environment.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <fstream>

#include "config/variables.hpp"
#include "connectors/iceberg/errors.hpp"
#include "core/model/text.hpp"

namespace sinkd::iceberg::aws {
namespace {

std::string variable_or(const std::string& name, const std::string& fallback) {
  const std::string value = variable(name);
  return value.empty() ? fallback : value;
}

}  // namespace

std::string variable(const std::string& name) {
  return config::environment_variable(name).value_or("");
}

Profile::Profile(std::string name) : name_(std::move(name)) {
  const std::string folder = variable("HOME") + "/.aws";
  const std::string config_file = variable_or("AWS_CONFIG_FILE", folder + "/config");
  if (name_ == "default") {
    read(config_file, name_);
  }
  read(config_file, "profile " + name_);
  read(variable_or("AWS_SHARED_CREDENTIALS_FILE", folder + "/credentials"), name_);
}

Profile Profile::chosen() {
  return Profile(variable_or("AWS_PROFILE", "default"));
}

std::string Profile::operator[](const std::string& key) const {
  const auto found = settings_.find(key);
  return found != settings_.end() ? found->second : "";
}

void Profile::read(const std::string& file, const std::string& heading) {
  std::ifstream input(file);
  bool inside = false;
  bool nested = false;  // Below a key with no value, as `s3 =`, indented lines are that key's.
  for (std::string raw; std::getline(input, raw);) {
    const std::string line = boost::trim_copy(raw);
    const std::size_t equals = line.find('=');
    const bool indented = !raw.starts_with(line);
    if (line.starts_with('#') || line.starts_with(';') || (nested && indented)) {
      continue;
    }
    if (line.starts_with('[')) {
      inside = boost::trim_copy(line.substr(1, line.find(']') - 1)) == heading;
      nested = false;
    } else if (inside && equals != std::string::npos) {
      const std::string key = boost::to_lower_copy(boost::trim_copy(line.substr(0, equals)));
      settings_[key] = boost::trim_copy(line.substr(equals + 1));
      nested = settings_[key].empty();
    }
  }
}

std::string usual_region() {
  std::string region = variable_or("AWS_REGION", variable("AWS_DEFAULT_REGION"));
  if (region.empty()) {
    region = Profile::chosen()["region"];
  }
  return region.empty() ? "us-east-1" : region;
}

std::string endpoint_variable(std::string_view service) {
  return variable_or("AWS_ENDPOINT_URL_" + boost::to_upper_copy(std::string(service)),
                     variable("AWS_ENDPOINT_URL"));
}

Result<http::Url> endpoint_of(const Scope& scope) {
  if (const std::string given = endpoint_variable(scope.service); !given.empty()) {
    if (const auto url = http::Url::parse(given)) {
      return *url;
    }
    return fail(lasting_error(
        fmt::format("the AWS_ENDPOINT_URL of {} is not an address", scope.service),
        {"Write http://HOST:PORT or https://HOST:PORT in that variable, and restart sinkd"}));
  }
  if (!is_label(scope.region)) {
    return fail(lasting_error(fmt::format("'{}' is not a region of AWS", printable(scope.region)),
                              {"Set `s3.region`, or AWS_REGION, to one such as eu-west-1"}));
  }
  return http::Url{.scheme = "https",
                   .host = fmt::format("{}.{}.amazonaws.com{}", scope.service, scope.region,
                                       scope.region.starts_with("cn-") ? ".cn" : ""),
                   .path = "/"};
}

bool is_label(std::string_view name) {
  return !name.empty() &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

}  // namespace sinkd::iceberg::aws
