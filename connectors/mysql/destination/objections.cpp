#include "connectors/mysql/destination/objections.hpp"

#include "connectors/mysql/source/link.hpp"

namespace sinkd::mysql {
namespace {

/// The server then converts each value as the source has.
bool is_akin(const Declaration& from, const Declaration& to) {
  return from.kind == to.kind || (from.kind == Kind::integer && to.kind == Kind::decimal) ||
         (from.kind == Kind::float32 && to.kind == Kind::float64) ||
         ((from.kind == Kind::enumeration || from.kind == Kind::set) && to.kind == Kind::text);
}

/// The server would give no warning of it.
bool alters_values(const Definition::Field& column, const Definition::Field& field) {
  const Kind kind = column.declaration.kind;
  const bool has_fixed_digits =
      (kind == Kind::float32 || kind == Kind::float64) && column.type.contains(',');
  return (kind == Kind::float32 && field.declaration.kind != kind) ||
         (has_fixed_digits && column.type != field.type) ||
         (column.is_generated && !field.is_generated);
}

/// Finds all that is wrong with one target.
class Examiner {
 public:
  Examiner(const Site& site, const Settings& settings, const Target& target, Errors& errors)
      : site_(site),
        settings_(settings),
        target_(target),
        source_(name_of(target.source())),
        name_(name_of(target.name)),
        errors_(errors) {}

  void examine(const std::string& filled_when) {
    const std::size_t before = errors_.size();
    examine_name();
    sql::examine_sharing(site_, settings_, target_.name, name_,
                         std::bind_front(&Examiner::object, this));
    if (errors_.size() == before) {
      examine_identity(filled_when);
    }
    if (errors_.size() == before && target_.standing) {
      examine_table();
    }
  }

 private:
  void object(std::string cause, Names hints) {
    Error error = lasting_error(std::move(cause), std::move(hints));
    if (std::ranges::count(errors_, error) == 0) {
      errors_.push_back(std::move(error));
    }
  }

  [[nodiscard]] std::string alter(std::string_view action) const {
    return fmt::format("In the target, run: ALTER TABLE {} {};", identifier(target_.name), action);
  }

  [[nodiscard]] std::string copy_again() const {
    return fmt::format("To copy the table again, drop it in the target, and run {}.",
                       settings_.reset_command(target_.table->full_name()));
  }

  void examine_name() {
    const std::string choose = "Choose another `table`, or give this table one in `overrides`.";
    const Structure* const structure = target_.table->structure.get();
    const bool same_server =
        structure != nullptr && structure->database_id == site_.abilities.instance;
    if (std::max(target_.name.schema.size(), target_.name.name.size()) > longest_name ||
        target_.name.name == sql::progress_table_name) {
      object(fmt::format("{} would go into {}, which is too long a name, or is reserved", source_,
                         name_),
             {choose});
    } else if (same_server && target_.name == target_.source()) {
      object(fmt::format("{} would be copied into itself", source_),
             {"Point `into` at another database, or choose another `table`."});
    } else if (same_server && structure->selects(target_.name)) {
      object(
          fmt::format("{} would go into {}, which the job would then read as well", source_, name_),
          {"Put the targets in another database, or list them in `exclude`."});
    }
    for (const Definition::Field& field : target_.wanted.fields) {
      if (target_.wanted.find(field.name()) != &field) {
        object(fmt::format("{} would have two columns named {}, since letter case does not count",
                           name_, printable(field.name())),
               {"Leave the source's out with `exclude_columns`."});
      }
    }
  }

  void examine_identity(const std::string& filled_when) {
    if (!target_.memory) {
      return;
    }
    if (target_.memory->target != target_.name) {
      object(fmt::format("the `table` for {} was edited from {} to {} after the job had committed",
                         source_, name_of(target_.memory->target), name_),
             {fmt::format("Undo the edit, or run {}.",
                          settings_.reset_command(target_.table->full_name()))});
    } else if (!target_.standing ||
               (!filled_when.empty() && !target_.has_rows &&
                (!settings_.appends || filled_when != target_.standing->created_at))) {
      errors_.push_back(table_is_gone(settings_, target_.table->full_name(), target_.name));
    }
  }

  void examine_table() {
    const Definition& standing = *target_.standing;
    if (!standing.is_table || !standing.has_transactions) {
      object(fmt::format("{} is a view, or its engine has no transactions", name_),
             {alter("ENGINE = InnoDB"), "Or choose another `table`."});
      return;
    }
    if (target_.begins && target_.has_rows && settings_.if_not_empty == IfNotEmpty::fail) {
      object(fmt::format("the target table {} is not empty", name_),
             {"Empty it, or set `if_not_empty` to `append`, `truncate` or `upsert`."});
    } else if (target_.begins && target_.has_rows && settings_.if_not_empty == IfNotEmpty::upsert &&
               target_.table->key.empty()) {
      object(fmt::format("{} is not empty, and {} has no key to upsert by", name_, source_),
             {"Set `key`, or set `if_not_empty` to `append` or `truncate`."});
    }
    std::ranges::for_each(target_.wanted.fields, std::bind_front(&Examiner::examine_field, this));
    for (const Definition::Field& column : standing.fields) {
      const bool is_known = target_.wanted.find(column.name()) != nullptr ||
                            (target_.memory && target_.memory->columns.contains(column.name()));
      if (column.needs_a_value() && !is_known) {
        object(fmt::format("the column {} of {} needs a value, and {} has none for it",
                           printable(column.name()), name_, source_),
               {alter(fmt::format("MODIFY {} {} NULL", identifier(column.name()), column.type)),
                "Or give the column a default."});
      }
    }
  }

  void examine_field(const Definition::Field& field) {
    const Definition::Field* const column = target_.standing->find(field.name());
    const bool is_known = target_.memory && target_.memory->columns.contains(field.name());
    const Memory::Seen seen = is_known ? target_.memory->columns.at(field.name()) : Memory::Seen();
    const bool is_replaced =
        settings_.mirrors() && seen.number != 0 && field.number != 0 && seen.number != field.number;
    const std::string name = printable(field.name());
    const std::string declaration = identifier(field.name()) + ' ' + field.type;
    if (column == nullptr && former_name(target_, field).empty()) {
      if (target_.memory ? is_known && !is_replaced : !target_.own) {
        object(fmt::format("{} has no column {}", name_, name), {alter("ADD " + declaration)});
      } else if (settings_.mirrors() && target_.memory && was_filled_unseen(field)) {
        object(
            fmt::format(
                "{} has gained the column {}, and its rows got values that are not in the log",
                source_, name),
            {copy_again(), alter("ADD " + declaration) + " to go on with NULL for them instead."});
      }
    } else if (column != nullptr && is_replaced) {
      object(fmt::format("the column {} of {} was dropped or renamed, and another has its name",
                         name, source_),
             {alter("DROP " + identifier(field.name())), copy_again()});
    } else if (column != nullptr && follows_its_type(target_, field) &&
               !is_akin(column->declaration, field.declaration)) {
      object(fmt::format("the column {} of {} has changed from {} to {}", name, source_, seen.type,
                         field.type),
             {alter("MODIFY " + declaration), copy_again()});
    } else if (column != nullptr && alters_values(*column, field)) {
      object(fmt::format("the column {} of {} is generated, or would round a {}", name, name_,
                         field.type),
             {alter("MODIFY " + declaration)});
    }
  }

  [[nodiscard]] bool was_filled_unseen(const Definition::Field& field) const {
    const Structure* const structure = target_.table->structure.get();
    const Structure::Field* const origin =
        structure != nullptr ? structure->find(field.name()) : nullptr;
    return field.filled_unseen ||
           (origin != nullptr && !origin->first_value &&
            structure->storage != target_.memory->storage &&
            (origin->not_null || !origin->expression.empty() || !origin->identity.empty()));
  }

  const Site& site_;
  const Settings& settings_;
  const Target& target_;
  std::string source_;
  std::string name_;
  Errors& errors_;
};

}  // namespace

Errors objections(const Site& site, const Settings& settings, const ProgressTable& progress) {
  Errors errors;
  for (const Target& target : site.targets) {
    Examiner(site, settings, target, errors).examine(progress.own(Target::filled_key(target.name)));
  }
  return errors;
}

std::string former_name(const Target& target, const Definition::Field& field) {
  if (!target.memory || field.number == 0 || target.standing->find(field.name()) != nullptr) {
    return "";
  }
  const auto former = std::ranges::find(target.memory->columns, field.number,
                                        [](const auto& it) { return it.second.number; });
  return former != target.memory->columns.end() && target.standing->find(former->first) != nullptr
             ? former->first
             : "";
}

bool follows_its_type(const Target& target, const Definition::Field& field) {
  const Definition::Field* const column = target.standing->find(field.name());
  if (column == nullptr || !target.memory || !target.memory->columns.contains(field.name())) {
    return false;
  }
  const std::string& former = target.memory->columns.at(field.name()).type;
  return former != field.type &&
         Declaration::parse("", former).type() == column->declaration.type();
}

Error table_is_gone(const Settings& settings, const std::string& source, const TableName& target) {
  return lasting_error(
      fmt::format(
          "the target table {} was dropped, emptied or recreated, so going on would lose its rows",
          name_of(target)),
      {"If it was renamed, undo that.",
       fmt::format("To copy it again, run {}.", settings.reset_command(source))});
}

}  // namespace sinkd::mysql
