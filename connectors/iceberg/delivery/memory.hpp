#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/model/error.hpp"
#include "core/model/progress.hpp"

namespace sinkd::iceberg {

/// What the progress keeps about one of the source's tables.
struct Memory {
  /// Ties a column of the source to its field, whatever either is called later.
  struct Link {
    std::string name;  ///< In the source.
    int number = 0;    ///< See Structure::Field.
    int field_id = 0;
    bool gone = false;  ///< From the source.
  };

  std::string table;
  std::string uuid;
  bool had_rows = false;    ///< When the job began, and kept them.
  std::string storage;      ///< See Structure.
  std::vector<Link> links;  ///< In the source's order, then those that are gone.

  /// Nothing if the job is to begin with that table.
  static Result<std::optional<Memory>> recall(const Progress& defined, const std::string& source);
  /// Adds to the delta only what is new.
  void note(const std::string& source, const Progress& defined, Delta& delta) const;
};

}  // namespace sinkd::iceberg
