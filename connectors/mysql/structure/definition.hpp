#pragma once

#include "connectors/mysql/client/session.hpp"
#include "connectors/mysql/values/declaration.hpp"

namespace sinkd::mysql {

/// A table as MySQL has it, or would.
struct Definition {
  struct Field {
    Declaration declaration;
    std::string type;  ///< As SQL, with its labels.
    /// At most one of these three is its default.
    std::optional<std::string> constant;  ///< As a SELECT would give it.
    bool is_now = false;
    std::string expression;
    bool follows_updates = false;  ///< ON UPDATE CURRENT_TIMESTAMP.
    bool counts = false;           ///< AUTO_INCREMENT.
    bool is_generated = false;
    std::string comment;
    // As in Structure::Field:
    int number = 0;
    std::optional<std::string> first_value;
    bool filled_unseen = false;

    [[nodiscard]] const std::string& name() const { return declaration.name; }
    [[nodiscard]] bool needs_a_value() const {
      return !declaration.nullable && !constant && !is_now && expression.empty() && !counts &&
             !is_generated;
    }
  };

  struct Index {
    struct Part {
      std::string column;
      int prefix = 0;
      bool descends = false;
    };

    std::string name;  ///< `PRIMARY` for the primary key.
    bool is_unique = false;
    std::string special;  ///< `FULLTEXT` or `SPATIAL`.
    std::vector<Part> parts;
  };

  struct ForeignKey {
    std::string name;
    Names columns;
    TableName referenced;
    Names referenced_columns;
    std::string rules;  ///< ` ON DELETE CASCADE`
  };

  /// Nothing if there is no such table.
  static Result<std::optional<Definition>> read(Session& session, const TableName& table,
                                                Call& call);

  /// In any letter case.
  [[nodiscard]] const Field* find(std::string_view name) const;
  /// Leaves behind the other columns, and what needs them.
  void keep_only(const std::function<bool(const std::string&)>& is_kept, const std::string& table);

  bool is_table = true;
  bool has_transactions = true;
  std::string created_at;
  std::string comment;
  std::vector<Field> fields;
  std::vector<Index> indexes;
  std::vector<ForeignKey> foreign_keys;
  std::uint64_t counter = 0;  ///< The next value of AUTO_INCREMENT; 0 if unknown.
  Names triggers;
  Names left_behind;
};

/// Equal only on one running server.
Result<std::string> server_instance(Session& session, Call& call);

}  // namespace sinkd::mysql
