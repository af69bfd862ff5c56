#include "connectors/iceberg/delivery/partitioning.hpp"

#include <algorithm>

#include "connectors/iceberg/table/errors.hpp"

namespace sinkd::iceberg {
namespace {

bool are_alike(const PartitionField& one, const PartitionField& other) {
  return one.source_id == other.source_id && one.transform == other.transform;
}

/// Only an identity may have a column's name.
std::string name_for(const Field& source, const Transform& transform, const Schema& schema) {
  if (transform.kind == Transform::Kind::identity) {
    return source.column.name;
  }
  std::string name = source.column.name + '_' + transform.text();
  std::erase(name, ']');
  std::ranges::replace(name, '[', '_');
  while (
      std::ranges::any_of(schema.fields, [&](const Field& it) { return it.column.name == name; })) {
    name += '_';
  }
  return name;
}

Result<PartitionField> field_for(const Partitioner& wanted, const Fitting& fitting) {
  const auto link = std::ranges::find(fitting.links, wanted.column, &Memory::Link::name);
  if (link == fitting.links.end()) {
    std::vector<std::string_view> names(fitting.links.size());
    std::ranges::transform(fitting.links, names.begin(), &Memory::Link::name);
    const auto nearest = config::nearest_name(wanted.column, names);
    return fail(lasting_error(
        fmt::format("cannot be partitioned by '{}': the source has no such column",
                    printable(wanted.column)),
        {nearest ? fmt::format("Did you mean '{}' in `partition_by`?", printable(*nearest))
                 : "Correct `partition_by`, or set it for each table in `overrides`."}));
  }
  const Field& source = *fitting.schema.find(link->field_id);
  const std::optional<Column> type = wanted.transform.result_type(source.column);
  if (!type) {
    return fail(lasting_error(
        fmt::format("cannot be partitioned by {} of '{}', which is a {}", wanted.transform.text(),
                    printable(wanted.column), type_text(source.column)),
        {"Choose another column or transform in `partition_by`."}));
  }
  return PartitionField{.source_id = source.id,
                        .name = name_for(source, wanted.transform, fitting.schema),
                        .transform = wanted.transform,
                        .type = *type};
}

/// A field keeps its id in every spec. Null if it is new.
const PartitionField* earlier_use(const PartitionField& field, const Metadata& table) {
  for (const auto& [id, spec] : table.specs) {
    const auto found =
        std::ranges::find_if(spec.fields, [&](const auto& it) { return are_alike(it, field); });
    if (found != spec.fields.end()) {
      return &*found;
    }
  }
  return nullptr;
}

}  // namespace

Result<Spec> fit_spec(const Partitioning& wanted, const Fitting& fitting, const Metadata& table) {
  constexpr int first_partition_id = 1000;
  Spec spec{.id = table.specs.empty() ? 0 : table.specs.rbegin()->first + 1};
  int next_id = std::max(table.last_partition_id + 1, first_partition_id);
  for (const Partitioner& partitioner : wanted) {
    Result<PartitionField> field = field_for(partitioner, fitting);
    if (!field) {
      return fail(field.error());
    }
    const PartitionField* const earlier = earlier_use(*field, table);
    field->id = earlier != nullptr ? earlier->id : next_id++;
    spec.fields.push_back(std::move(*field));
  }
  const Spec* same = nullptr;
  for (const auto& [id, known] : table.specs) {
    if (std::ranges::equal(known.fields, spec.fields, are_alike) &&
        (same == nullptr || id == table.default_spec_id)) {
      same = &known;
    }
  }
  return same != nullptr ? *same : spec;
}

}  // namespace sinkd::iceberg
