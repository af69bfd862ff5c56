#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/batch.hpp"

namespace sinkd::postgres {

/// Decodes one line of COPY's text format, with its line feed: adds its values to the batch's
/// bytes, and a cell for each. False if the line is cut short.
bool decode_copy_line(std::string_view line, Batch& batch);

/// The same format, without the line feed, holds the lists in the progress. The result is UTF-8
/// whatever the fields are.
std::string join_fields(const std::vector<std::string>& fields);
std::optional<std::vector<std::string>> split_fields(std::string_view text);

}  // namespace sinkd::postgres
