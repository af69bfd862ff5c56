#pragma once

#include "connectors/mysql/values/declaration.hpp"

namespace sinkd::mysql {

/// Appends a value as SQL for the column `to`. False if the server would round it without a word.
bool append_value(std::string& out, std::string_view text, const Column& from,
                  const Declaration& to);

}  // namespace sinkd::mysql
