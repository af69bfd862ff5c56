#include "connectors/postgres/destination/describe.hpp"

#include "connectors/postgres/destination/dependencies.hpp"
#include "connectors/postgres/destination/describe_queries.hpp"
#include "connectors/postgres/destination/sql.hpp"

namespace sinkd::postgres {
namespace into {
namespace {

constexpr auto reading_definitions = "read the tables' definitions";

using Field = Structure::Field;
using Part = Structure::Part;

struct FoundField {
  Field field;
  std::string id;
  std::string expression_id;
  std::string sequence_id;
};

struct FoundPart {
  Part part;
  std::string id;
  Oid owner = 0;
  std::string key;  ///< Its columns' numbers in order, if it can serve as the key.
};

/// One table as the catalog has it, whatever the job takes of it.
struct Found {
  std::string id;  ///< Empty if there is no such table.
  Structure structure;
  Names partition_columns;
  std::vector<FoundField> fields;
  std::vector<FoundPart> parts;
};

void add_table(Found& found, Answer& row) {
  const bool is_partition = row.number() > 0;
  const Structure::Partition it{.name = {.schema = row.text(), .name = row.text()},
                                .parent = {.schema = row.text(), .name = row.text()},
                                .bound = row.text(),
                                .partition_key = row.text(),
                                .settings = row.text()};
  if (is_partition) {
    found.structure.partitions.push_back(it);
    return;
  }
  found.structure.partition_key = it.partition_key;
  found.structure.settings = it.settings;
  found.structure.comment = row.text();
  found.id = row.text();
  found.structure.storage = row.text();
  found.structure.bytes = row.number<std::uint64_t>();
}

void add_partition_column(Found& found, Answer& row) {
  found.partition_columns.push_back(row.text());
}

void add_trigger(Found& found, Answer& row) {
  found.structure.triggers.push_back(row.text());
}

void add_field(Found& found, Answer& row) {
  found.fields.push_back({.field = {.name = row.text(),
                                    .number = row.number(),
                                    .type = row.text(),
                                    .collation = row.text(),
                                    .not_null = row.flag(),
                                    .identity = row.text(),
                                    .generated = row.text(),
                                    .expression = row.text(),
                                    .first_value = row.nullable_text(),
                                    .settings = row.text(),
                                    .comment = row.text()},
                          .id = row.text(),
                          .expression_id = row.text(),
                          .sequence_id = row.text()});
}

void add_part(Found& found, Answer& row) {
  found.parts.push_back({.part = {.table = {.schema = row.text(), .name = row.text()},
                                  .name = row.text(),
                                  .kind = static_cast<Part::Kind>(row.number()),
                                  .definition = row.text(),
                                  .whole = row.text(),
                                  .deferrable = row.flag(),
                                  .validated = row.flag(),
                                  .clustered = row.flag(),
                                  .replica_identity = row.flag(),
                                  .comment = row.text(),
                                  .referenced = {.schema = row.text(), .name = row.text()},
                                  .referenced_sql = row.text()},
                         .id = row.text(),
                         .owner = row.oid(),
                         .key = row.text()});
}

/// Cuts a table's definition down to the columns that the job takes.
class Tailor {
 public:
  Tailor(const Table& table, const Choice& choice, const Dependencies& dependencies)
      : table_(table), choice_(choice), dependencies_(dependencies) {}

  Structure fit(Found found) {
    structure_ = std::move(found.structure);
    std::ranges::for_each(found.fields, [this](const FoundField& it) { take_field(it); });
    structure_.partition_key_needs = dependencies_.needs_of(found.id);
    if (!std::ranges::all_of(found.partition_columns,
                             [&](const std::string& it) { return choice_.takes(it); })) {
      leave("the partitioning");
      structure_.partition_key.clear();
      structure_.partitions.clear();
      std::erase_if(found.parts, [&](const FoundPart& it) {
        return it.part.table.full() != table_.full_name();
      });
    }
    std::ranges::for_each(found.parts, [this](const FoundPart& it) { take_part(it); });
    return std::move(structure_);
  }

 private:
  void leave(std::string_view what) {
    structure_.left_behind.push_back(
        fmt::format("{} of {}, which needs a column that is left out", what, table_.full_name()));
  }

  [[nodiscard]] bool has_columns_of(const std::string& id) const {
    return std::ranges::all_of(dependencies_.columns_of(id),
                               [&](const auto& use) { return choice_.takes(use.name); });
  }

  void take_field(const FoundField& found) {
    Field field = found.field;
    if (!choice_.takes(field.name)) {
      return;
    }
    if (!has_columns_of(found.id) || !has_columns_of(found.expression_id)) {
      leave("the generated column " + field.name);
      if (std::ranges::count(table_.columns, field.name, &Column::name) == 0) {
        return;
      }
      field.generated = field.expression = "";
    }
    field.type_needs = dependencies_.needs_of(found.id);
    field.expression_needs = dependencies_.needs_of(found.expression_id);
    for (const auto& own : dependencies_.object(found.sequence_id)) {
      field.sequence = own->sequence;
      std::erase(field.expression_needs, own);
    }
    structure_.fields.push_back(std::move(field));
  }

  void take_part(const FoundPart& found) {
    Part part = found.part;
    for (const auto& [table, column] : dependencies_.columns_of(found.id)) {
      if (table != found.owner) {
        part.referenced_columns.push_back(column);
      } else if (!choice_.takes(column)) {
        leave(part.name);
        return;
      }
    }
    std::set<int> key;
    for (const std::size_t column : table_.key) {
      const Field* const field = structure_.find(table_.columns[column].name);
      key.insert(field == nullptr ? 0 : field->number);
    }
    part.is_key = !key.empty() && found.key == joined(key, " ");
    part.needs = dependencies_.needs_of(found.id);
    structure_.parts.push_back(std::move(part));
  }

  const Table& table_;
  const Choice& choice_;
  const Dependencies& dependencies_;
  Structure structure_;
};

class Description {
 public:
  Description(const Options& options, const Tables& tables, Session& session, Call& call)
      : options_(options),
        tables_(tables),
        session_(session),
        call_(call),
        family_(fmt::format(queries::family, text_array(tables, &Table::schema),
                            text_array(tables, &Table::name))),
        found_(tables.size()) {}

  Result<Tables> read() {
    Result<> whole = read_each(queries::tables, add_table);
    whole = whole ? read_each(queries::partition_columns, add_partition_column) : whole;
    whole = whole ? read_each(queries::triggers, add_trigger) : whole;
    whole = whole ? read_each(queries::fields, add_field) : whole;
    whole = whole ? read_each(queries::parts, add_part) : whole;
    whole = whole ? read_surroundings() : whole;
    const Result<Dependencies> dependencies = whole ? read_dependencies() : fail(whole.error());
    if (!dependencies) {
      return fail(dependencies.error());
    }
    Tables described;
    for (std::size_t place = 0; place < tables_.size(); ++place) {
      Table table = *tables_[place];
      if (!found_[place].id.empty()) {
        table.structure = std::make_shared<const Structure>(structure_at(place, *dependencies));
      }
      described.push_back(std::make_shared<const Table>(std::move(table)));
    }
    return described;
  }

 private:
  Result<Answers> ask(std::string_view query) {
    call_.moved("reading the tables' definitions");
    return session_.ask(reading_definitions, family_ + std::string(query), call_);
  }

  Result<> read_each(std::string_view query, void (*add)(Found&, Answer&)) {
    Result<Answers> rows = ask(query);
    if (!rows) {
      return fail(rows.error());
    }
    for (Answer& row : *rows) {
      add(found_.at(row.number<std::size_t>()), row);
    }
    return {};
  }

  Result<> read_surroundings() {
    Result<Answers> neighbours = ask(queries::neighbours);
    Result<Answers> left = neighbours ? ask(queries::left_behind) : neighbours;
    Result<Answers> moment =
        left ? ask(fmt::format("SELECT {}, (extract(epoch FROM now()) * 1e6)::int8",
                               database_id_sql))
             : left;
    if (!moment) {
      return fail(moment.error());
    }
    for (Answer& row : *neighbours) {
      const TableName name{.schema = row.text(), .name = row.text()};
      if (options_.selection.takes(name.schema, name.name)) {
        neighbours_.push_back(row.text());
      }
    }
    std::ranges::transform(*left, std::back_inserter(left_behind_), &Answer::text);
    database_id_ = moment->front().text();
    unix_microseconds_ = moment->front().number<std::int64_t>();
    return {};
  }

  Result<Dependencies> read_dependencies() {
    Names users;
    Names objects = neighbours_;
    for (const Found& found : found_) {
      users.push_back(found.id);
      for (const FoundField& field : found.fields) {
        users.insert(users.end(), {field.id, field.expression_id});
        objects.push_back(field.sequence_id);
      }
      std::ranges::transform(found.parts, std::back_inserter(users), &FoundPart::id);
    }
    std::erase(users, "");
    std::erase(objects, "");
    return Dependencies::read(session_, users, objects, call_);
  }

  /// What belongs to no one table goes with the first.
  Structure structure_at(std::size_t place, const Dependencies& dependencies) {
    const Table& table = *tables_[place];
    Structure structure = Tailor(table, options_.choice_for(table.schema, table.name), dependencies)
                              .fit(std::move(found_[place]));
    for (const std::string& id : std::exchange(neighbours_, {})) {
      std::ranges::copy(dependencies.object(id), std::back_inserter(structure.neighbours));
    }
    std::ranges::copy(std::exchange(left_behind_, {}), std::back_inserter(structure.left_behind));
    structure.database_id = database_id_;
    structure.unix_microseconds = unix_microseconds_;
    structure.selects = [selection = options_.selection](const TableName& it) {
      return selection.takes(it.schema, it.name);
    };
    return structure;
  }

  const Options& options_;
  const Tables& tables_;
  Session& session_;
  Call& call_;
  std::string family_;
  std::vector<Found> found_;
  Names neighbours_;
  Names left_behind_;
  std::string database_id_;
  std::int64_t unix_microseconds_ = 0;
};

}  // namespace
}  // namespace into

Result<Tables> describe(const Options& options, const Tables& tables, Call& call) {
  Result<Session> session = Session::connect(options.server, Session::Kind::sql, call);
  // Printing a default or an index waits for whoever is altering its table.
  const Result<> begun =
      session ? session->run(
                    into::reading_definitions,
                    "SET lock_timeout = 0; BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", call)
              : fail(session.error());
  return begun ? into::Description(options, tables, *session, call).read() : fail(begun.error());
}

Result<std::shared_ptr<const Structure>> describe_columns(Session& session,
                                                          const std::vector<Declaration>& columns,
                                                          Call& call) {
  constexpr auto query = R"(
    SELECT format_type(type, modifier), 'pg_type'::regclass::oid || '/' || type || '/0', type < 16384
    FROM unnest('{{{}}}'::oid[], '{{{}}}'::int[]) c(type, modifier))";
  const auto numbers = [&](auto member) {
    return into::joined(columns, ",", [&](const auto& it) { return std::to_string(it.*member); });
  };
  Result<Answers> rows = session.ask(
      into::reading_definitions,
      fmt::format(query, numbers(&Declaration::type), numbers(&Declaration::modifier)), call);
  if (!rows) {
    return fail(rows.error());
  }
  Structure structure;
  Names ids;
  Names own_types;
  for (Answer& row : *rows) {
    structure.fields.push_back({.name = columns.at(ids.size()).name, .type = row.text()});
    ids.push_back(row.text());
    if (!row.flag()) {
      own_types.push_back(ids.back());
    }
  }
  const auto dependencies = into::Dependencies::read(session, {}, own_types, call);
  if (!dependencies) {
    return fail(dependencies.error());
  }
  for (std::size_t column = 0; column < ids.size(); ++column) {
    structure.fields[column].type_needs = dependencies->object(ids[column]);
  }
  return std::make_shared<const Structure>(std::move(structure));
}

}  // namespace sinkd::postgres
