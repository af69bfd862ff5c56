#include "connectors/iceberg/delivery/preparation.hpp"

#include "connectors/iceberg/delivery/partitioning.hpp"
#include "connectors/iceberg/delivery/publish.hpp"
#include "connectors/iceberg/table/contents.hpp"
#include "connectors/iceberg/table/errors.hpp"
#include "core/model/structure.hpp"

namespace sinkd::iceberg {
namespace {

/// The id of what the same commit has just added.
constexpr int last_added = -1;

json::object definition_of(const Spec& spec) {
  return {{"spec-id", spec.id}, {"fields", spec.definition()}};
}

json::array updates_towards(const Fitting& fitting, const Spec& spec, const Metadata& table) {
  json::array updates;
  if (fitting.schema.definition != table.schema.definition) {
    updates.push_back({{"action", "add-schema"},
                       {"schema", fitting.schema.definition},
                       {"last-column-id", fitting.last_column_id}});
    updates.push_back({{"action", "set-current-schema"}, {"schema-id", last_added}});
  }
  const bool is_new = !table.specs.contains(spec.id);
  if (is_new) {
    updates.push_back({{"action", "add-spec"}, {"spec", definition_of(spec)}});
  }
  if (spec.id != table.default_spec_id) {
    updates.push_back({{"action", "set-default-spec"}, {"spec-id", is_new ? last_added : spec.id}});
  }
  return updates;
}

json::array same_design_as(const Metadata& table) {
  return {
      {{"type", "assert-current-schema-id"}, {"current-schema-id", table.schema.id}},
      {{"type", "assert-last-assigned-field-id"}, {"last-assigned-field-id", table.last_column_id}},
      {{"type", "assert-default-spec-id"}, {"default-spec-id", table.default_spec_id}},
      {{"type", "assert-last-assigned-partition-id"},
       {"last-assigned-partition-id", table.last_partition_id}}};
}

}  // namespace

Preparation::Preparation(Session& session, const Settings& settings, TableRef source, Call& call)
    : session_(session),
      settings_(settings),
      source_(std::move(source)),
      call_(call),
      placement_(settings.placement_of(*source_)),
      shape_(*source_, settings.marks_operations()) {}

Result<> Preparation::rehearse(const Progress& defined) {
  Result<> fine = look_up(defined);
  fine = fine && memory_ ? refuse_rollback(*head_) : fine;
  const Result<bool> admitted = fine ? admit_contents() : fail(fine.error());
  const Result<Design> designed = admitted ? design() : fail(admitted.error());
  return designed ? Result<>() : fail(designed.error());
}

Result<std::unique_ptr<Target>> Preparation::run(Control& control, Spool& spool,
                                                 const Progress& defined, Delta& delta) {
  Result<> ready = look_up(defined);
  ready = ready && head_ ? finish_last_commit(control) : ready;
  ready = ready && !head_ ? create() : ready;
  const Result<bool> has_rows = ready ? admit_contents() : fail(ready.error());
  Result<Design> design = has_rows ? alter(control) : fail(has_rows.error());
  if (!design) {
    return fail(design.error());
  }
  const bool truncates = !memory_ && settings_.if_not_empty == IfNotEmpty::truncate;
  const Memory memory{.table = placement_.table.text(),
                      .uuid = head_->table().uuid,
                      .had_rows = memory_ ? memory_->had_rows : *has_rows && !truncates,
                      .storage = source_->structure ? source_->structure->storage : "",
                      .links = std::move(design->fitting.links)};
  memory.note(source_->full_name(), defined, delta);
  const bool may_collide = settings_.chooses_keys || (memory.had_rows && settings_.has_changes);
  auto target =
      std::make_unique<Target>(*head_, spool,
                               Layout{.source = source_,
                                      .shape = shape_,
                                      .fields = std::move(design->fitting.fields),
                                      .spec = std::move(design->spec),
                                      .upserts = !settings_.appends,
                                      .copies_on_write = settings_.copies_on_write,
                                      .copies_may_collide = may_collide && !source_->key.empty(),
                                      .follows_spec = !placement_.partition_by});
  if (!memory_) {
    target->begin(truncates);
  } else if (!design->fitting.fills.empty()) {
    target->fill(std::move(design->fitting.fills));
  }
  return target;
}

Result<> Preparation::require_fit_source() const {
  const auto unfit = [&](std::string_view predicate, std::string hint) {
    return fail(lasting_error(
        fmt::format("the source's table '{}' {}", printable(source_->full_name()), predicate),
        {std::move(hint)}));
  };
  if (settings_.mirrors() && !source_->whole_rows_statement.empty()) {
    return unfit(
        "can leave large values out of its updates, and `envelope: upsert` needs whole rows",
        "Run: " + source_->whole_rows_statement);
  }
  if (shape_.has_changes &&
      std::ranges::count(shape_.columns, formats::op_field, &Column::name) > 1) {
    return unfit("has a column `_op`, which `envelope: append` adds",
                 "Leave it out with `exclude_columns`.");
  }
  return shape_.columns.empty() ? unfit("has no columns", "Leave it out with `exclude`.")
                                : Result<>();
}

Result<> Preparation::look_up(const Progress& defined) {
  const Result<> fit = require_fit_source();
  auto memory = fit ? Memory::recall(defined, source_->full_name()) : fail(fit.error());
  if (!memory) {
    return fail(memory.error());
  }
  memory_ = std::move(*memory);
  if (memory_ && memory_->table != placement_.table.text()) {
    return fail(lasting_error(
        fmt::format("'{}' has been going into '{}', and the configuration now names '{}'",
                    printable(source_->full_name()), printable(memory_->table),
                    printable(placement_.table.text())),
        {fmt::format("Undo the edit, or start over with `sinkd reset {} --yes`.",
                     session_.job.name)}));
  }
  Result<std::optional<Head>> head =
      memory_ ? Head::load(session_, placement_.table, memory_->uuid, call_)
              : Head::find(session_, placement_.table, call_);
  if (!head) {
    return fail(head.error());
  }
  head_ = std::move(*head);
  return {};
}

Result<> Preparation::finish_last_commit(Control& control) {
  const Receipt* const receipt = control.receipt_for(placement_.table);
  if (receipt == nullptr || receipt->uuid != head_->table().uuid) {
    return memory_ ? fail(Head::lost(session_, placement_.table, "has no receipt in the progress"))
                   : Result<>();
  }
  Result<> published = publish(*head_, *receipt);
  if (published) {
    control.settled(placement_.table);
  }
  // A reset is the way out of a commit that can never be finished.
  const bool is_given_up = !memory_ && !published &&
                           (published.error().recovery != Recovery::retry ||
                            settings_.if_not_empty == IfNotEmpty::truncate);
  return is_given_up ? Result<>() : published;
}

Result<bool> Preparation::admit_contents() const {
  const Result<bool> has_rows = head_ && !memory_ ? has_data_files(*head_) : false;
  if (!head_ || !has_rows || (!memory_ && settings_.if_not_empty == IfNotEmpty::truncate)) {
    return has_rows;
  }
  if (*has_rows && settings_.if_not_empty == IfNotEmpty::fail) {
    return fail(
        table_error(placement_.table, "has rows already",
                    {"Set `if_not_empty` to `append` or `truncate`, or name another table."}));
  }
  const Result<> readable = refuse_equality_deletes(*head_);
  return readable ? has_rows : fail(readable.error());
}

Result<Preparation::Design> Preparation::design() const {
  static const Metadata blank;
  const Metadata& table = head_ ? head_->table() : blank;
  Result<Fitting> fitting =
      fit_columns(*source_, shape_, table, memory_ ? &*memory_ : nullptr, settings_);
  Result<Spec> spec = head_ ? table.spec() : Spec();
  if (fitting && placement_.partition_by) {
    spec = fit_spec(*placement_.partition_by, *fitting, table);
  }
  if (!fitting || !spec) {
    const Error& error = fitting ? spec.error() : fitting.error();
    return fail(table_error(placement_.table, error.cause, error.hints));
  }
  return Design{.fitting = std::move(*fitting), .spec = std::move(*spec)};
}

Result<> Preparation::create() {
  const Result<Design> wanted = design();
  Result<Head> head = wanted ? Head::create(session_, placement_.table,
                                            {{"schema", wanted->fitting.schema.definition},
                                             {"partition-spec", definition_of(wanted->spec)}},
                                            call_)
                             : fail(wanted.error());
  if (!head) {
    return fail(head.error());
  }
  session_.job.log(LogLevel::info,
                   fmt::format("created the table '{}'", printable(head->name().text())));
  head_ = std::move(*head);
  return {};
}

/// The catalog has the last word on ids, so the design is made again until the table matches it.
Result<Preparation::Design> Preparation::alter(const Control& control) {
  Result<Design> wanted;
  const Result<> matches = until_uncontested(*head_, [&]() -> Result<bool> {
    wanted = design();
    if (!wanted) {
      return fail(wanted.error());
    }
    const json::array updates = updates_towards(wanted->fitting, wanted->spec, head_->table());
    if (updates.empty()) {
      return true;
    }
    const Result<> ours = control.confirm(call_);
    const Result<bool> altered =
        ours ? head_->commit(updates, same_design_as(head_->table())) : fail(ours.error());
    if (altered && *altered) {
      session_.job.log(LogLevel::info,
                       fmt::format("altered the table '{}'", printable(head_->name().text())));
    }
    return altered ? Result<bool>(false) : altered;
  });
  return matches ? std::move(wanted) : fail(matches.error());
}

}  // namespace sinkd::iceberg
