#pragma once

#include <optional>
#include <string>
#include <string_view>

/// Values as the server reads them.
namespace sinkd::postgres::into {

/// Adds a value in COPY's text format.
void append_copy_value(std::string& out, std::string_view value);

/// What a text column can hold: valid UTF-8, with U+FFFD for a NUL. The result may lie in `buffer`.
std::string_view storable(std::string_view text, std::string& buffer);

/// A `text[]` in binary form, which needs no escapes.
class TextArray {
 public:
  explicit TextArray(std::size_t count);

  void add(std::optional<std::string_view> value);
  std::string take() { return std::move(bytes_); }

 private:
  void add_number(std::size_t number);

  std::string bytes_;
};

}  // namespace sinkd::postgres::into
