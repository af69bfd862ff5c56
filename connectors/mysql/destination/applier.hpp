#pragma once

#include "connectors/mysql/destination/target.hpp"

namespace sinkd::mysql {

/// How the rows of one shape reach their target.
struct Route {
  struct Lane {
    std::size_t cell = 0;
    const Column* from = nullptr;
    Declaration to;
    std::string sql;  ///< Its name.
    bool identifies = false;
  };

  static Route of(const Target& target, const Settings& settings, const Abilities& abilities);

  [[nodiscard]] sql::Fold fold(const Batch& batch, bool careful) const;

  TableRef table;
  TableName name;
  std::string created_at;
  std::vector<Lane> lanes;
  sql::Way way = sql::Way::appended;
  std::string exact_collation;
  bool marks_operations = false;
  bool repairs_text = false;
  bool copies_replace = false;
  bool is_unique = false;  ///< The target itself refuses a second row with one key.
  /// Deleting a row and inserting it again would lose a value, or fire the wrong triggers.
  bool updates_in_place = false;
};

/// Turns the net effect of some rows into statements, and runs them. Any warning is an error.
class Applier {
 public:
  Applier(Session& session, const Route& route, const Batch& batch, std::size_t largest_statement,
          Call& call)
      : session_(session),
        route_(route),
        batch_(batch),
        largest_statement_(largest_statement),
        call_(call) {}

  Result<> apply(const sql::Effect& effect);
  Result<> empty_the_table();
  /// After a failure: why the table cannot take a row. Empty if the fault is not the rows'.
  [[nodiscard]] const std::string& objection() const { return objection_; }

 private:
  Result<> remove(const std::vector<sql::Cells>& rows);
  Result<bool> update(const sql::Update& change);
  Result<> insert(const std::vector<sql::Addition>& rows);
  void append_cell(const Route::Lane& lane, sql::Cells row);
  void append_stand_in(const Route::Lane& lane);
  void append_match(sql::Cells row);
  Result<> run();
  Result<> refuse(std::string why);

  Session& session_;
  const Route& route_;
  const Batch& batch_;
  std::size_t largest_statement_;
  Call& call_;
  std::string sql_;
  std::string objection_;
  std::uint64_t matched_ = 0;
};

}  // namespace sinkd::mysql
