#include "connectors/iceberg/delivery/fitting.hpp"

#include <strings.h>

#include <algorithm>
#include <list>
#include <set>

#include "connectors/iceberg/delivery/lineage.hpp"
#include "connectors/iceberg/table/errors.hpp"

namespace sinkd::iceberg {
namespace {

using Kind = Lineage::Kind;

std::unexpected<Error> objection(std::vector<std::string> hints,
                                 fmt::format_string<std::string> predicate,
                                 const std::string& column) {
  return fail(lasting_error(fmt::format(predicate, printable(column)), std::move(hints)));
}

/// Keeps what sinkd does not know of each field, such as its `doc`.
json::object definition_with(const Schema& schema, const std::list<Field>& fields) {
  json::object definition = schema.definition;
  definition.insert({{"type", "struct"}, {"schema-id", 0}, {"fields", json::array()}});
  json::array& entries = definition["fields"].as_array();
  for (const Field& field : fields) {
    if (schema.find(field.id) == nullptr) {
      entries.push_back(definition_of(field));
    } else if (*schema.find(field.id) != field) {
      json::object& entry = std::ranges::find_if(entries, [&](const json::value& it) {
                              return it.at("id") == field.id;
                            })->as_object();
      for (const auto& [key, value] : definition_of(field)) {
        entry[key] = value;
      }
    }
  }
  return definition;
}

class Fitter {
 public:
  Fitter(const Table& source, const formats::FlatShape& shape, const Metadata& table,
         const Memory* memory, const Settings& settings)
      : source_(source),
        columns_(shape.columns),
        table_(table),
        memory_(memory != nullptr ? *memory : no_memory_),
        follows_rows_(memory != nullptr && settings.mirrors()),
        settings_(settings),
        lineages_(trace(columns_, source.structure.get(), memory_.links)),
        fields_(table.schema.fields.begin(), table.schema.fields.end()),
        homes_(columns_.size()),
        fitting_{.last_column_id = table.last_column_id} {}

  Result<Fitting> run() {
    Result<> done;
    for (const auto step : {&Fitter::follow_link, &Fitter::find_home, &Fitter::shape_home}) {
      for (std::size_t index = 0; index < columns_.size() && done; ++index) {
        done = (this->*step)(index);
      }
    }
    done = done ? settle_others() : done;
    if (!done) {
      return fail(done.error());
    }
    fitting_.schema = read_schema(definition_with(table_.schema, fields_));
    return std::move(fitting_);
  }

 private:
  /// Finds the field that the column has had so far, if it is to keep that.
  Result<> follow_link(std::size_t index) {
    const Column& column = columns_[index];
    const auto [kind, link, number] = lineages_[index];
    const auto field =
        link != nullptr ? std::ranges::find(fields_, link->field_id, &Field::id) : fields_.end();
    if (field == fields_.end() || kind == Kind::replaces || kind == Kind::unsure) {
      return {};
    }
    const bool set_aside =
        field->column.name != link->name && field->column.name != name_of(column);
    const bool holds = type_to_hold(column, field->column).has_value();
    if (kind == Kind::overlaps && holds && !set_aside && follows_rows_) {
      return objection({copy_again, "To go on with a new column instead, rename this one."},
                       "has old values in '{}', which the source has dropped and added again",
                       column.name);
    }
    if (kind == Kind::same ? holds || !set_aside : holds && !set_aside) {
      homes_[index] = &*field;
      field->column.name = set_aside ? field->column.name : name_of(column);
    }
    return {};
  }

  /// For a column that has no field yet: takes that of its name, or adds one.
  Result<> find_home(std::size_t index) {
    const Column& column = columns_[index];
    const std::string name =
        homes_[index] != nullptr ? homes_[index]->column.name : name_of(column);
    set_aside_former(name, index);
    if (homes_[index] != nullptr) {
      return {};
    }
    if (std::ranges::any_of(table_.schema.alien_fields,
                            [&](const Field& it) { return it.column.name == name; })) {
      return objection({"Rename that column in the table, and sinkd adds one that fits."},
                       "has the column '{}' with a type that sinkd cannot write", name);
    }
    homes_[index] = free_field_named(name);
    if (homes_[index] == nullptr) {
      if (Result<> allowed = may_add(index); !allowed) {
        return allowed;
      }
      homes_[index] = &add_field(index);
    }
    const Structure::Field* const origin = origin_of(column);
    if (follows_rows_ && lineages_[index].kind != Kind::same && origin != nullptr &&
        origin->first_value) {
      fitting_.fills[homes_[index]->id] = *origin->first_value;
    }
    return {};
  }

  /// Widens the field, and lets it be null, as far as the column needs that.
  Result<> shape_home(std::size_t index) {
    const Column& column = columns_[index];
    Field& field = *homes_[index];
    const std::optional<Column> type = type_to_hold(column, field.column);
    const Memory::Link* const link = lineages_[index].link;
    const bool finds_rows = source_.key.empty() || std::ranges::count(source_.key, index) > 0;
    if (follows_rows_ && finds_rows && lineages_[index].kind == Kind::same &&
        (!type || link->field_id != field.id)) {
      return objection(
          {copy_again,
           "If the column's type has changed, rename the table's column or drop the table first."},
          "finds its rows by the column '{}', whose old values no longer serve", column.name);
    }
    if (!type) {
      return fail(lasting_error(fmt::format("has the column '{}' as {}, which cannot become {}",
                                            printable(field.column.name), type_text(field.column),
                                            type_text(usual_type(column))),
                                {"Rename that column in the table, and sinkd adds one of the new "
                                 "type, with NULL in the old rows.",
                                 "Or leave it out with `exclude_columns`."}));
    }
    field.column = *type;
    field.required = field.required && !column.nullable && !settings_.marks_operations();
    if (const auto fill = fitting_.fills.find(field.id); fill != fitting_.fills.end()) {
      formats::Buffer cell;
      if (formats::CellPacker().pack(cell, field.column, fill->second) != formats::Misfit::none) {
        fitting_.fills.erase(fill);
        if (Result<> allowed = allow_gaps(field); !allowed) {
          return allowed;
        }
      }
    }
    // Read as a double, a float's text would not equal the float.
    Field& stored = fitting_.fields.emplace_back(field);
    if (column.type == Type::float32 && field.column.type == Type::float64) {
      stored.column.type = Type::float32;
    }
    fitting_.links.push_back(
        {.name = name_of(column), .number = lineages_[index].number, .field_id = field.id});
    return {};
  }

  /// The fields that get no values.
  Result<> settle_others() {
    std::set<std::string> names;
    Fields unfilled = table_.schema.alien_fields;
    for (Field& field : fields_) {
      if (!names.insert(field.column.name).second) {
        return objection({"Rename or drop the table's column of that name."},
                         "has a column '{}' already, and the source has given another that name",
                         field.column.name);
      }
      if (is_home(field)) {
        continue;
      }
      if (const Memory::Link* const link = link_to(field)) {
        field.required = false;
        fitting_.links.push_back(*link);
        fitting_.links.back().gone = true;
      }
      unfilled.push_back(field);
    }
    const auto required = std::ranges::find(unfilled, true, &Field::required);
    return required == unfilled.end()
               ? Result<>()
               : objection({"Make that column optional, or drop it."},
                           "requires the column '{}', which the source does not have",
                           required->column.name);
  }

  [[nodiscard]] Result<> may_add(std::size_t index) const {
    const Column& column = columns_[index];
    const auto [kind, link, number] = lineages_[index];
    if (kind == Kind::same && !link->gone && table_.schema.find(link->field_id) == nullptr) {
      return objection({"Add the column again, or leave it out with `exclude_columns`."},
                       "has lost the column '{}'", column.name);
    }
    if (follows_rows_ && kind == Kind::unsure) {
      return objection({fmt::format("If the source has renamed '{}', do the same in the table. If "
                                    "not, add the new column there.",
                                    printable(link->name))},
                       "lacks the column '{}', which may be new or renamed", column.name);
    }
    const Structure::Field* const origin = origin_of(column);
    const bool filled_unseen =
        origin != nullptr &&
        (origin->filled_unseen ||
         (!origin->first_value && source_.structure->storage != memory_.storage &&
          (origin->not_null || !origin->expression.empty() || !origin->identity.empty())));
    return follows_rows_ && kind != Kind::same && filled_unseen ? no_values_for(column.name)
                                                                : Result<>();
  }

  /// Whoever has added the column by hand has agreed to NULL in its old rows.
  [[nodiscard]] Result<> allow_gaps(const Field& field) const {
    return table_.schema.find(field.id) != nullptr ? Result<>() : no_values_for(field.column.name);
  }

  static std::unexpected<Error> no_values_for(const std::string& column) {
    return objection(
        {copy_again, "To go on with NULL in the old rows, add the column to the table."},
        "lacks the column '{}', and cannot be given the values of its old rows", column);
  }

  /// A dropped column keeps its values, and gives up its name when the source uses that again.
  void set_aside_former(const std::string& name, std::size_t index) {
    for (Field& field : fields_) {
      if (field.column.name == name && &field != homes_[index] && !is_home(field) &&
          link_to(field) != nullptr && lineages_[index].kind != Kind::unsure) {
        field.column.name = fmt::format("{}_dropped_{}", name, field.id);
      }
    }
  }

  /// Some engines fold the letter case of the names that they are given.
  Field* free_field_named(const std::string& name) {
    Field* found = nullptr;
    for (Field& field : fields_) {
      const std::string& own = field.column.name;
      const bool alike = ::strcasecmp(own.c_str(), name.c_str()) == 0 && found == nullptr &&
                         std::ranges::count(columns_, own, &Column::name) == 0;
      found = (own == name || alike) && !is_home(field) ? &field : found;
    }
    return found;
  }

  Field& add_field(std::size_t index) {
    const bool is_key = !settings_.appends && std::ranges::count(source_.key, index) > 0;
    Field& field = fields_.emplace_back(Field{.column = usual_type(columns_[index]),
                                              .id = ++fitting_.last_column_id,
                                              .required = is_key && table_.uuid.empty()});
    field.item_id = field.column.array ? ++fitting_.last_column_id : field.item_id;
    return field;
  }

  [[nodiscard]] bool is_home(const Field& field) const {
    return std::ranges::count(homes_, &field) > 0;
  }
  [[nodiscard]] const Memory::Link* link_to(const Field& field) const {
    const auto found = std::ranges::find(memory_.links, field.id, &Memory::Link::field_id);
    return found == memory_.links.end() ? nullptr : &*found;
  }
  [[nodiscard]] const Structure::Field* origin_of(const Column& column) const {
    return source_.structure ? source_.structure->find(column.name) : nullptr;
  }
  static std::string name_of(const Column& column) { return usual_type(column).name; }

  const Memory no_memory_;
  const Table& source_;
  const std::vector<Column>& columns_;
  const Metadata& table_;
  const Memory& memory_;
  bool follows_rows_;  ///< The rows that are in the table must stay equal to the source's.
  const Settings& settings_;
  std::vector<Lineage> lineages_;
  std::list<Field> fields_;
  std::vector<Field*> homes_;  ///< For each column.
  Fitting fitting_;
};

}  // namespace

Result<Fitting> fit_columns(const Table& source, const formats::FlatShape& shape,
                            const Metadata& table, const Memory* memory, const Settings& settings) {
  return Fitter(source, shape, table, memory, settings).run();
}

const Field* first_misfit(const Fields& fields, const Schema& schema) {
  for (const Fields* const wanted : {&schema.fields, &schema.alien_fields}) {
    for (const Field& field : *wanted) {
      const auto given = std::ranges::find(fields, field.id, &Field::id);
      if (field.required && (given == fields.end() || !given->required)) {
        return &field;
      }
    }
  }
  const auto dropped =
      std::ranges::find_if(fields, [&](const Field& it) { return schema.find(it.id) == nullptr; });
  return dropped == fields.end() ? nullptr : &*dropped;
}

}  // namespace sinkd::iceberg
