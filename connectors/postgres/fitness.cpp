#include "connectors/postgres/fitness.hpp"

#include <fmt/format.h>

#include <functional>
#include "config/value.hpp"

#include "connectors/postgres/quoting.hpp"

namespace sinkd::postgres {
namespace {

bool within(const Names& part, const Names& whole) {
  return std::ranges::all_of(part, [&](const std::string& name) { return among(whole, name); });
}

/// One table, and all that its problems are worded from.
class Examination {
 public:
  Examination(const TableFacts& table, const Survey& survey, const Options& options)
      : table_(table),
        survey_(survey),
        options_(options),
        choice_(options.choice_for(table.schema, table.name)),
        name_(table.full_name()) {}

  [[nodiscard]] Errors of_stream() const {
    const Errors errors =
        first_failing({&Examination::kind, &Examination::selected, &Examination::identity,
                       &Examination::generated, &Examination::key, &Examination::identity_taken});
    return errors.empty() && survey_.publication ? survey_.publication->problems(table_) : errors;
  }

  [[nodiscard]] Errors of_load() const {
    return first_failing({&Examination::selected, &Examination::key});
  }

  [[nodiscard]] Errors of_copy() const {
    const std::string role = identifier(survey_.user);
    Errors errors;
    if (!table_.schema_usable) {
      errors.push_back(lasting_error(
          fmt::format("the role '{}' may not use the schema of {}", survey_.user, name_),
          {fmt::format("Run: GRANT USAGE ON SCHEMA {} TO {};", identifier(table_.schema), role)}));
    }
    if (std::ranges::any_of(table_.attributes, [&](const Attribute& attribute) {
          return takes(attribute) && !attribute.readable;
        })) {
      errors.push_back(
          lasting_error(fmt::format("the role '{}' may not read {}", survey_.user, name_),
                        {fmt::format("Run: GRANT SELECT ON {} TO {};", table_.sql(), role)}));
    }
    for (const std::string& column : table_.unique_key()) {
      const Attribute* const attribute = table_.find(column);
      if (const std::string schema = attribute ? attribute->base.closed_schema : "";
          !schema.empty()) {
        errors.push_back(
            lasting_error(fmt::format("the role '{}' may not use the type of the column '{}' of {}",
                                      survey_.user, column, name_),
                          {fmt::format("Run: GRANT USAGE ON SCHEMA {} TO {};", schema, role)}));
      }
    }
    if (table_.row_security) {
      errors.push_back(lasting_error(
          fmt::format("row security on {} hides rows from the role '{}', so a copy would be "
                      "incomplete",
                      name_, survey_.user),
          {fmt::format("Run: ALTER ROLE {} BYPASSRLS;", role)}));
    }
    return errors;
  }

  [[nodiscard]] Errors of_entry() const {
    Errors errors;
    for (const Names& listed :
         {choice_.columns, choice_.for_one_table ? choice_.exclude_columns : Names()}) {
      for (const std::string& column : listed) {
        if (table_.find(column) == nullptr) {
          errors.push_back(no_such_column(column));
        }
      }
    }
    if (survey_.find(name_) != &table_) {
      errors.push_back(lasting_error(fmt::format("two tables are both called {}", name_),
                                     {"Rename one, or list it in `exclude`, in double quotes."}));
    }
    return errors;
  }

  [[nodiscard]] Errors of_publishing() const { return first_failing({&Examination::publishing}); }

 private:
  using Test = std::optional<Error> (Examination::*)() const;

  /// Each test relies on those before it.
  [[nodiscard]] Errors first_failing(std::initializer_list<Test> tests) const {
    for (const Test test : tests) {
      if (std::optional<Error> problem = (this->*test)()) {
        return {std::move(*problem)};
      }
    }
    return {};
  }

  [[nodiscard]] bool takes(const Attribute& attribute) const {
    return survey_.streams(attribute) && choice_.takes(attribute.declaration.name);
  }

  [[nodiscard]] std::string make_it_full() const {
    return "Run: " + full_identity_statements(table_);
  }

  [[nodiscard]] Error no_such_column(const std::string& column) const {
    std::vector<std::string_view> names;
    names.reserve(table_.attributes.size());
    for (const Attribute& attribute : table_.attributes) {
      names.emplace_back(attribute.declaration.name);
    }
    const std::optional<std::string> nearest = config::nearest_name(column, names);
    return lasting_error(fmt::format("{} has no column '{}'", name_, column),
                         {nearest ? fmt::format("Did you mean '{}'?", *nearest)
                                  : "Correct the name, or give this table its own `overrides`."});
  }

  [[nodiscard]] std::optional<Error> kind() const {
    std::vector<Listing> parts = table_.leaves;
    parts.push_back(table_);
    for (const Listing& part : parts) {
      if (part.kind != 'r' && !part.partitioned()) {
        return lasting_error(
            fmt::format("{} is a view or a foreign table, whose changes are not in the log",
                        part.full_name()),
            {"Capture the tables that it reads."});
      }
      if (!part.logged) {
        return lasting_error(
            fmt::format("{} is unlogged, so its changes are not in the log", part.full_name()),
            {fmt::format("Run: ALTER TABLE {} SET LOGGED;", part.sql())});
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Error> selected() const {
    for (const Listing& ancestor : table_.ancestors) {
      if (options_.selection.takes(ancestor.schema, ancestor.name)) {
        return lasting_error(fmt::format("{} is a partition of {}, which is captured too", name_,
                                         ancestor.full_name()),
                             {"List only one of them."});
      }
    }
    if (table_.attributes.empty()) {
      return lasting_error(fmt::format("{} has no columns", name_),
                           {"Give it one, or list it in `exclude`."});
    }
    if (std::ranges::none_of(table_.attributes, std::bind_front(&Examination::takes, this))) {
      return lasting_error(fmt::format("no column of {} is left to capture", name_),
                           {"Correct `columns`, or list the table in `exclude`."});
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Error> identity() const {
    if (!table_.full_identity && table_.identity.empty()) {
      return lasting_error(
          fmt::format("{} has no replica identity, without which UPDATE and DELETE fail on a "
                      "published table",
                      name_),
          {make_it_full(),
           "Or give it a primary key that is not deferrable, or list it in `exclude`."});
    }
    for (const Listing& leaf : table_.leaves) {
      if (!leaf.full_identity &&
          (table_.full_identity || !within(table_.identity, leaf.identity))) {
        return lasting_error(fmt::format("the partition {} lacks the replica identity of {}",
                                         leaf.full_name(), name_),
                             {make_it_full()});
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Error> generated() const {
    // From 18 the server refuses an UPDATE whose identity has a column that is not published.
    const bool any_counts =
        survey_.version >= 18'0000 &&
        (table_.full_identity || std::ranges::any_of(table_.leaves, &Listing::full_identity));
    for (const Attribute& attribute : table_.attributes) {
      const std::string& column = attribute.declaration.name;
      if (survey_.streams(attribute) || (!any_counts && !among(table_.identity, column))) {
        continue;
      }
      const bool publishable = survey_.version >= 18'0000 && attribute.generated == 's';
      return lasting_error(
          fmt::format("the replica identity of {} includes the generated column '{}', which the "
                      "server does not publish",
                      name_, column),
          {publishable
               ? fmt::format("Run: ALTER PUBLICATION {} SET (publish_generated_columns = stored);",
                             identifier(options_.publication))
               : "Give the table a primary key without that column as its replica identity."});
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Error> key() const {
    for (const std::string& column : key_of(table_, choice_)) {
      const Attribute* const attribute = table_.find(column);
      if (attribute == nullptr) {
        return no_such_column(column);
      }
      if (!takes(*attribute)) {
        return lasting_error(
            fmt::format("the key of {} has the column '{}', which is {}", name_, column,
                        survey_.streams(*attribute) ? "left out" : "generated, and not in the log"),
            {"Capture that column, or set another `key`."});
      }
      if (!table_.full_identity && !among(table_.identity, column)) {
        return lasting_error(fmt::format("the key of {} has the column '{}', which is outside its "
                                         "replica identity, so a delete would lack it",
                                         name_, column),
                             {make_it_full()});
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Error> identity_taken() const {
    for (const std::string& column : table_.identity) {
      if (!choice_.takes(column)) {
        return lasting_error(
            fmt::format("the column '{}' of {} is left out, but its rows cannot be told apart "
                        "without it",
                        column, name_),
            {make_it_full(), "Or capture that column."});
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Error> publishing() const {
    const std::optional<Publication>& publication = survey_.publication;
    if (publication && !publication->membership(table_).empty()) {
      return std::nullopt;
    }
    if (options_.own_publication && !table_.owned) {
      return lasting_error(
          fmt::format("the role '{}' does not own {}, so it may not publish it", survey_.user,
                      name_),
          {fmt::format("Run: ALTER TABLE {} OWNER TO {};", table_.sql(), identifier(survey_.user)),
           "Or grant it the owner's role; or have the owner make a publication, and name that in "
           "`publication`."});
    }
    if (publication && (!options_.own_publication || !publication->owned)) {
      return lasting_error(
          fmt::format("{} is not in the publication '{}'", name_, options_.publication),
          {fmt::format("Run: {};", publishing_statement(options_.publication, table_))});
    }
    return std::nullopt;
  }

  const TableFacts& table_;
  const Survey& survey_;
  const Options& options_;
  const Choice& choice_;
  std::string name_;
};

}  // namespace

Names key_of(const TableFacts& table, const Choice& choice) {
  if (!choice.key.empty()) {
    return choice.key;
  }
  const bool primary_key_serves =
      table.full_identity ||
      (!table.primary_key.empty() && within(table.primary_key, table.identity));
  return primary_key_serves ? table.primary_key : table.identity;
}

std::string full_identity_statements(const TableFacts& table) {
  std::vector<std::string> statements;
  const auto add = [&](const Listing& part) {
    statements.push_back(fmt::format("ALTER TABLE {} REPLICA IDENTITY FULL;", part.sql()));
  };
  add(table);
  for (const Listing& leaf : table.leaves) {
    if (!leaf.full_identity) {
      add(leaf);
    }
  }
  return fmt::to_string(fmt::join(statements, " "));
}

Errors stream_problems(const TableFacts& table, const Survey& survey, const Options& options) {
  return Examination(table, survey, options).of_stream();
}

Errors copy_problems(const TableFacts& table, const Survey& survey, const Options& options) {
  return Examination(table, survey, options).of_copy();
}

Errors entry_problems(const TableFacts& table, const Survey& survey, const Options& options) {
  const Examination examination(table, survey, options);
  Errors errors = examination.of_stream();
  append(errors, examination.of_copy());
  append(errors, examination.of_entry());
  append(errors, examination.of_publishing());
  return errors;
}

Errors load_problems(const TableFacts& table, const Survey& survey, const Options& options) {
  const Examination examination(table, survey, options);
  Errors errors = examination.of_entry();
  append(errors, examination.of_load());
  append(errors, examination.of_copy());
  return errors;
}

Errors missing_tables(const Survey& survey, const Options& options) {
  Errors errors;
  for (const config::TablePattern& pattern : options.selection.tables) {
    if (!pattern.literal() || survey.find(pattern.text()) != nullptr ||
        survey.catalog.has_match(pattern)) {
      continue;
    }
    Names names;
    for (const auto& [oid, listing] : survey.catalog.listings) {
      names.push_back(listing.full_name());
    }
    const auto nearest = config::nearest_name(pattern.text(), {names.begin(), names.end()});
    errors.push_back(
        lasting_error(fmt::format("the table {} does not exist in the database '{}'",
                                  pattern.text(), survey.database),
                      {nearest ? fmt::format("Did you mean {}? Letter case counts.", *nearest)
                               : "Create it, or correct its name in the configuration."}));
  }
  return errors;
}

}  // namespace sinkd::postgres
