#include "connectors/directory/folders.hpp"

#include <fmt/core.h>

#include "connectors/directory/errors.hpp"
#include "connectors/directory/names.hpp"
#include "core/model/text.hpp"

namespace sinkd::directory {

Result<Delta> Folders::admit(const Table& table, const Progress& defined) {
  if (const auto encoder = formats::make_file_encoder(settings_.encoding, table); !encoder) {
    return fail(encoder.error());
  }
  const std::string name = folder_name(settings_, table);
  // On any one date.
  const Path folder = folder_of(settings_, job_, table, Stamp());
  const std::string& owner = owners_.try_emplace(folder, table.full_name()).first->second;
  if (owner != table.full_name()) {
    return fail(lasting_error(
        fmt::format("tables '{}' and '{}' would share the folder '{}'", printable(owner),
                    printable(table.full_name()), name),
        {"Put {schema} in `directory`, or give one of them its own `table` in `overrides`"}));
  }
  const std::string key = table_prefix(table.full_name()) + "folder";
  const auto known = defined.find(key);
  if (known != defined.end() && known->second != name) {
    return fail(lasting_error(
        fmt::format("the folder of table '{}' was edited from '{}' to '{}' after it had committed",
                    printable(table.full_name()), printable(known->second), name),
        {fmt::format("Undo the edit, or copy the table again with `sinkd reset {} --table`",
                     job_.name)}));
  }
  if (const Result<> writable =
          require_writable(settings_.root / folder_of(settings_, job_, table, stamp_now()));
      !writable) {
    return fail(writable.error());
  }
  return known == defined.end() ? Delta{{key, name}} : Delta();
}

}  // namespace sinkd::directory
