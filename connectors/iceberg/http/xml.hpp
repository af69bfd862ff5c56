#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace sinkd::iceberg::http {

/// The texts in an answer of S3 or STS, by paths such as `Error.Code`. What is not XML has none.
class Xml {
 public:
  explicit Xml(const std::string& document);

  [[nodiscard]] bool has(const std::string& path) const { return texts_.contains(path); }
  /// The first, or else an empty one.
  [[nodiscard]] std::string text(const std::string& path) const;
  [[nodiscard]] std::vector<std::string> texts(const std::string& path) const;
  /// `CODE: MESSAGE`, of the error at that path.
  [[nodiscard]] std::string complaint(const std::string& path) const;

 private:
  std::map<std::string, std::vector<std::string>> texts_;
};

/// `<NAME>TEXT</NAME>`, escaped.
std::string xml_element(std::string_view name, const std::string& text);

}  // namespace sinkd::iceberg::http
