#include "connectors/postgres/destination/objections.hpp"

#include "connectors/postgres/destination/blueprint.hpp"
#include "connectors/postgres/destination/script.hpp"
#include "connectors/postgres/destination/sql.hpp"

namespace sinkd::postgres::into {
namespace {

using Field = Structure::Field;

/// Finds all that is wrong with one target.
class Examiner {
 public:
  Examiner(const Site& site, const Settings& settings, const Target& target)
      : site_(site),
        settings_(settings),
        target_(target),
        source_(target.table->full_name()),
        name_(target.name.full()) {}

  Errors examine() {
    examine_name();
    sql::examine_sharing(site_, settings_, target_.name, name_,
                         std::bind_front(&Examiner::object, this));
    if (errors_.empty()) {
      examine_identity();
    }
    if (errors_.empty()) {
      examine_schema();
      if (target_.standing) {
        examine_table();
      } else {
        examine_blueprint();
      }
    }
    return errors_;
  }

 private:
  void object(std::string cause, Names hints) {
    errors_.push_back(lasting_error(std::move(cause), std::move(hints)));
  }

  [[nodiscard]] std::string grant(std::string_view what) const {
    return fmt::format("Run: GRANT {} TO {};", what, identifier(site_.user));
  }

  [[nodiscard]] std::string alter(std::string_view action) const {
    return fmt::format("In the target, run: ALTER TABLE {} {};", sql(target_.name), action);
  }

  [[nodiscard]] std::string grant_to_create_in(const std::string& schema) const {
    return grant(site_.schemas.contains(schema)
                     ? "CREATE ON SCHEMA " + identifier(schema)
                     : "CREATE ON DATABASE " + identifier(site_.database));
  }

  void examine_name() {
    const std::string choose = "Choose another `table`, or give this table one in `overrides`.";
    const TableName& name = target_.name;
    const bool same_database = target_.blueprint.database_id == site_.database_id;
    if (std::max(name.schema.size(), name.name.size()) > longest_name) {
      object(fmt::format("{} would go into {}, whose name has more than {} bytes", source_, name_,
                         longest_name),
             {choose});
    } else if (name.name == progress_table_name) {
      object(fmt::format("{} would go into the table that holds the progress", source_), {choose});
    } else if (same_database && name == target_.source()) {
      object(fmt::format("{} would be copied into itself", source_),
             {"Point `into` at another database, or choose another `table`."});
    } else if (same_database && target_.blueprint.selects(name)) {
      object(
          fmt::format("{} would go into {}, which the job would then read as well", source_, name_),
          {"Put the targets in another schema, or list them in `exclude`."});
    }
    if (settings_.marks_operations() && target_.carries(op_column)) {
      object(fmt::format("{} has a column {}, which `envelope: append` adds", source_, op_column),
             {"Leave it out with `exclude_columns`."});
    }
  }

  void examine_identity() {
    if (!target_.memory) {
      return;
    }
    if (target_.memory->target != target_.name) {
      object(fmt::format("the `table` for {} was edited from {} to {} after the job had committed",
                         source_, target_.memory->target.full(), name_),
             {fmt::format("Undo the edit, or run {}.", settings_.reset_command(source_))});
    } else if (!target_.standing || target_.standing->oid != target_.memory->oid) {
      errors_.push_back(table_is_gone(settings_, source_, target_.name));
    }
  }

  void examine_schema() {
    const std::string& schema = target_.name.schema;
    if (site_.schemas.contains(schema) && !among(site_.schemas.at(schema), "USAGE")) {
      object(fmt::format("permission denied for schema {}", schema),
             {grant("USAGE ON SCHEMA " + identifier(schema))});
    }
    if (!target_.standing && !site_.may_create_in(schema)) {
      object(fmt::format("permission denied to create the table {}", name_),
             {grant_to_create_in(schema)});
    }
  }

  void examine_blueprint() {
    for (const Field& field : target_.blueprint.fields) {
      examine_needs(field);
    }
    require(target_.blueprint.partition_key_needs, "the partitioning");
  }

  void examine_needs(const Field& field) {
    require(field.type_needs, "the column " + field.name);
    if (!field.generated.empty()) {
      require(field.expression_needs, "the generated column " + field.name);
    }
  }

  void require(const Structure::Needs& needs, std::string_view user) {
    const Structure::Need* const need = site_.lacking(needs);
    if (need == nullptr) {
      return;
    }
    std::string fix = "Create it in the target database.";
    if (!need->extension.empty()) {
      fix = fmt::format("In the target database, have a superuser run: {};", need->creation);
    } else if (!need->creation.empty()) {
      fix = grant_to_create_in(need->schema);
    }
    object(fmt::format("{} of {} needs the {}, which the target lacks", user, source_,
                       need->description()),
           {fix, "Or create the table yourself, or use `exclude_columns`."});
  }

  void examine_table() {
    const Standing& standing = *target_.standing;
    if (standing.kind != 'r' && standing.kind != 'p') {
      object(fmt::format("{} exists, and is not a table", name_), {"Choose another `table`."});
      return;
    }
    examine_rights();
    examine_rows();
    for (const Field& field : target_.blueprint.fields) {
      if (target_.carries(field.name) || field.name == op_column) {
        examine_field(field);
      }
    }
    for (const TargetColumn& column : standing.columns) {
      const bool from_source = target_.blueprint.find(column.name) != nullptr ||
                               (target_.memory && target_.memory->columns.contains(column.name));
      if (column.needs_a_value() && !from_source) {
        object(fmt::format("the column {} of {} needs a value, and {} has none for it", column.name,
                           name_, source_),
               {alter("ALTER " + identifier(column.name) + " DROP NOT NULL"),
                "Or give the column a default."});
      }
    }
  }

  void examine_rights() {
    const IfNotEmpty mode = settings_.if_not_empty;
    const bool follows = settings_.has_changes && !settings_.appends;
    const bool updates = follows || mode == IfNotEmpty::upsert;
    Names missing;
    for (const auto& [right, needed] :
         {std::pair("SELECT", updates || (target_.begins && mode == IfNotEmpty::fail)),
          {"INSERT", true},
          {"UPDATE", updates},
          {"DELETE", follows},
          {"TRUNCATE", target_.begins && mode == IfNotEmpty::truncate}}) {
      if (needed && !among(target_.standing->rights, right)) {
        missing.emplace_back(right);
      }
    }
    if (!missing.empty()) {
      object(fmt::format("permission denied for table {}", name_),
             {grant(joined(missing) + " ON " + sql(target_.name))});
    }
    if (target_.standing->row_security) {
      object(fmt::format("row security is in force on {}", name_),
             {fmt::format("Run: ALTER ROLE {} BYPASSRLS;", identifier(site_.user))});
    }
  }

  void examine_rows() {
    if (!target_.standing->has_rows) {
      return;
    }
    if (settings_.if_not_empty == IfNotEmpty::fail) {
      object(fmt::format("the target table {} is not empty", name_),
             {"Empty it, or set `if_not_empty` to `append`, `truncate` or `upsert`."});
    } else if (settings_.if_not_empty == IfNotEmpty::upsert && target_.table->key.empty()) {
      object(fmt::format("{} is not empty, and {} has no key to upsert by", name_, source_),
             {"Set `key`, or set `if_not_empty` to `append` or `truncate`."});
    }
  }

  void examine_field(const Field& field) {
    const Memory::Column* known = nullptr;
    if (target_.memory && target_.memory->columns.contains(field.name)) {
      known = &target_.memory->columns.at(field.name);
    }
    const bool replaced = known != nullptr && settings_.has_changes && field.number != 0 &&
                          known->number != 0 && known->number != field.number;
    const TargetColumn* const column =
        replaced ? target_.standing->find(field.name) : target_.column_for(field.name);
    const bool gained = target_.memory ? known == nullptr || replaced : target_.own;

    const std::string name = identifier(field.name);
    if (column == nullptr && gained) {
      examine_needs(field);
      examine_filling(field);
    } else if (column == nullptr) {
      object(fmt::format("{} has no column {}", name_, field.name),
             {alter(fmt::format("ADD {} {}", name, field.type))});
    } else if (replaced) {
      examine_replacement(field, *known);
    } else if (column->generated && field.number != 0 && field.generated.empty() &&
               !settings_.appends) {
      object(fmt::format("the column {} is generated in {}, but not in {}", field.name, name_,
                         source_),
             {alter(fmt::format("ALTER {} DROP EXPRESSION", name)), "Or use `exclude_columns`."});
    } else if (known != nullptr && is_converted(field, *known, *column)) {
      object(fmt::format("the column {} of {} has changed from {} to {}", field.name, source_,
                         known->type, field.type),
             {alter(fmt::format("ALTER {0} TYPE {1} USING {0}::text::{1}", name, field.type)),
              copy_again()});
    }
  }

  void examine_filling(const Field& field) {
    if (target_.was_filled(field) && !is_constant(field) &&
        target_.under_former_name(field) == nullptr) {
      object(fmt::format(
                 "{} has gained the column {}, and its rows got values that are not in the log",
                 source_, field.name),
             {copy_again(), alter(fmt::format("ADD {} {}", identifier(field.name), field.type)) +
                                " to go on with NULL for them instead."});
    }
  }

  /// Another column has taken the name of `known`.
  void examine_replacement(const Field& field, const Memory::Column& known) {
    const auto& fields = target_.blueprint.fields;
    const auto former = std::ranges::find(fields, known.number, &Field::number);
    if (former == fields.end()) {
      object(fmt::format("the column {} of {} was dropped, and another has its name", field.name,
                         source_),
             {alter("DROP " + identifier(field.name)), copy_again()});
    } else if (!target_.carries(former->name) || target_.under_former_name(*former) == nullptr) {
      object(fmt::format("the column {} of {} is now called {}, and another has its name",
                         field.name, source_, former->name),
             {copy_again()});
    }
  }

  [[nodiscard]] std::string copy_again() const {
    return fmt::format("To copy the table again, drop it in the target, and run {}.",
                       settings_.reset_command(source_));
  }

  /// A type that the user chose for the target is theirs to judge.
  static bool is_converted(const Field& field, const Memory::Column& known,
                           const TargetColumn& column) {
    return field.number != 0 && column.type == known.type && field.type != known.type &&
           !widens(known.type, field.type) && !widens(field.type, known.type);
  }

  const Site& site_;
  const Settings& settings_;
  const Target& target_;
  std::string source_;
  std::string name_;
  Errors errors_;
};

}  // namespace

Errors objections(const Site& site, const Settings& settings) {
  Errors errors;
  for (const Target& target : site.targets) {
    for (Error& error : Examiner(site, settings, target).examine()) {
      if (std::ranges::count(errors, error) == 0) {
        errors.push_back(std::move(error));
      }
    }
  }
  return errors;
}

Errors objections_to_finishing(const Site& site, const Settings& settings) {
  if (!settings.has_changes) {
    return {};
  }
  Errors errors = objections(site, settings);
  for (const Target& target : site.targets) {
    std::set<TableName> strays =
        target.own && target.table->structure ? target.standing->partitions : std::set<TableName>();
    for (const Structure::Partition& partition : target.blueprint.partitions) {
      strays.erase(relocated(partition.name, target));
    }
    for (const TableName& stray : strays) {
      errors.push_back(lasting_error(
          fmt::format("{} still has the partition {}, which the source no longer has",
                      target.name.full(), stray.full()),
          {fmt::format(
              "In the target, run: DROP TABLE {}; then start the stream and finish it again.",
              sql(stray))}));
    }
  }
  return errors;
}

Findings doubts(const Site& site) {
  Findings findings;
  for (const Target& target : site.targets) {
    for (const Field& field : target.blueprint.fields) {
      const TargetColumn* const column = target.own ? nullptr : target.standing->find(field.name);
      if (column != nullptr && field.number != 0 && column->type != field.type &&
          column->type != "text" && !widens(field.type, column->type)) {
        findings.push_back(warning(fmt::format(
            "the column {} is {} in {}, and {} in {}, which may round or refuse values", field.name,
            field.type, target.table->full_name(), column->type, target.name.full())));
      }
    }
  }
  return findings;
}

Error table_is_gone(const Settings& settings, const std::string& source, const TableName& target) {
  return lasting_error(
      fmt::format("the target table {} was dropped, renamed or recreated, so going on would lose "
                  "its rows",
                  target.full()),
      {"If it was renamed, undo that.",
       fmt::format("To copy it again, run {}.", settings.reset_command(source))});
}

}  // namespace sinkd::postgres::into
