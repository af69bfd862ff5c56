#pragma once

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/iceberg/catalog/catalog.hpp"

struct sqlite3;

namespace sinkd::iceberg::embedded {

/// One visit to the SQLite file that says which metadata file is each table's current one, in the
/// layout of pyiceberg's SqlCatalog and Java's JdbcCatalog. No connection outlasts its visit, so
/// a file that was deleted or restored meanwhile is noticed.
class Registry {
 public:
  /// Creates nothing: a file that is not there has no tables.
  static Result<Registry> to_read(const std::filesystem::path& file, Call& call);
  /// Waits until it has the file to itself, for one change. Makes it if need be.
  static Result<Registry> to_change(const std::filesystem::path& file, Call& call);

  Result<std::optional<std::string>> metadata_file(const Identifier& table);
  /// Whether any table's metadata is below the folder.
  Result<bool> uses(const std::string& folder);

  // Each is durable. False means that the table was not as expected, and that nothing changed.
  Result<bool> add(const Identifier& table, const std::string& metadata_file);
  Result<bool> replace(const Identifier& table, const std::string& expected,
                       const std::string& metadata_file);
  Result<bool> remove(const Identifier& table);

 private:
  using Column = std::vector<std::string>;

  explicit Registry(std::filesystem::path file);

  Result<> open(int flags, Call& call);
  Result<> learn_layout();
  /// Returns the first column.
  Result<Column> run(const char* sql, std::initializer_list<std::string_view> parameters = {});
  Result<bool> commit(const Result<Column>& change);
  [[nodiscard]] Error failure() const;

  std::filesystem::path file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  bool has_tables_ = false;
  bool has_types_ = false;  ///< The later layout, which tells tables from views.
};

/// The namespace as the registry spells it.
std::string namespace_of(const Identifier& table);

}  // namespace sinkd::iceberg::embedded
