#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "config/configuration.hpp"
#include "connectors/iceberg/catalog/connection.hpp"

namespace sinkd::iceberg {

inline const Identifier orders{{"shop"}, "orders"};

/// A scratch folder, and an environment that leads to no AWS account and no metadata service.
class Isolated : public testing::Test {
 protected:
  Isolated();
  ~Isolated() override;

  static void set_variable(const std::string& name, const std::string& value);
  /// Returns its path.
  std::string write(const std::string& name, std::string_view text) const;

  /// `keys` are the inside of the connection's mapping.
  std::expected<Connection, config::Mistakes> read(const std::string& keys) const;
  std::unique_ptr<Catalog> open(const std::string& keys) const;

  std::filesystem::path folder;
  Call call{std::chrono::seconds(20)};
};

json::object object(std::string_view text);
json::array array(std::string_view text);

/// The cause and the hints on one line, or `no error`.
template <typename T>
std::string trouble(const Result<T>& result) {
  if (result) {
    return "no error";
  }
  std::string text = result.error().cause;
  for (const std::string& hint : result.error().hints) {
    text += " | " + hint;
  }
  return text;
}

template <typename... Parts>
auto says(const Parts&... parts) {
  return testing::AllOf(testing::HasSubstr(parts)...);
}

}  // namespace sinkd::iceberg

#define ASSERT_OK(result) ASSERT_EQ(trouble(result), "no error")
