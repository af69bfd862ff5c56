#include "connectors/postgres/destination/parts.hpp"

#include <ranges>

#include "connectors/postgres/destination/sql.hpp"

namespace sinkd::postgres::into {
namespace {

using Part = Structure::Part;
using Kind = Part::Kind;

bool is_index(Kind kind) {
  return kind == Kind::index || kind == Kind::unique_index;
}

/// Other names need to differ only within their table.
bool has_index(Kind kind) {
  return kind != Kind::check && kind != Kind::foreign_key;
}

/// Adds the parts of one table.
class Fitter {
 public:
  Fitter(Script& script, const Target& target, const Progress& made)
      : script_(script),
        target_(target),
        oid_(target.standing ? target.standing->oid : 0),
        made_(MadePart::read(made, oid_)) {}

  /// A piece comes before its whole, which then takes it on, so that it keeps its own name.
  [[nodiscard]] const Part& whole_of(const Part& part) const {
    const auto& parts = target_.blueprint.parts;
    const auto whole = std::ranges::find_if(
        parts, [&](const Part& it) { return it.name == part.whole && it.whole.empty(); });
    return whole == parts.end() ? part : *whole;
  }

  [[nodiscard]] bool has(const Part& part) const {
    if (!target_.standing) {
      return false;
    }
    const auto made = made_.find(MadePart::key(oid_, part));
    const TableName table = relocated(part.table, target_);
    return target_.standing->parts.contains(
               {table, made == made_.end() ? wished_name(part) : made->second.name}) ||
           (part.kind == Kind::primary_key && table == target_.name &&
            target_.standing->has_primary_key);
  }

  void add(const Part& part, const std::string& definition, Names excused) {
    if (!script_.supply(part.needs, fmt::format("{} of {}", part.name, part.table.full()))) {
      return;
    }
    const TableName table = relocated(part.table, target_);
    const TableName name{
        .schema = table.schema,
        .name = has_index(part.kind)
                    ? script_.reserve({.schema = table.schema, .name = wished_name(part)}, target_)
                    : part.name};
    Step step{.doing = fmt::format("add {} to {}", name.name, table.full()),
              .sql = statements(part, definition, table, name),
              .excused = std::move(excused)};
    if (part.whole.empty()) {
      step.made[MadePart::key(oid_, part)] =
          MadePart{
              .table = table, .name = name.name, .kind = part.kind, .deferrable = part.deferrable}
              .text();
    }
    script_.add(std::move(step));
  }

 private:
  [[nodiscard]] std::string wished_name(const Part& part) const {
    return has_index(part.kind)
               ? relocated({.schema = part.table.schema, .name = part.name}, target_).name
               : part.name;
  }

  static std::string statements(const Part& part, const std::string& definition,
                                const TableName& table, const TableName& name) {
    const std::string own = identifier(name.name);
    const std::string alter = "ALTER TABLE " + sql(table);
    std::string text =
        is_index(part.kind)
            ? fmt::format("CREATE {}INDEX {} ON {} {};", part.kind == Kind::index ? "" : "UNIQUE ",
                          own, sql(table), definition)
            : fmt::format("{} ADD CONSTRAINT {} {};", alter, own, definition);
    if (part.clustered) {
      text += fmt::format("{} CLUSTER ON {};", alter, own);
    }
    if (part.replica_identity) {
      text += fmt::format("{} REPLICA IDENTITY USING INDEX {};", alter, own);
    }
    if (!part.comment.empty()) {
      text += fmt::format("COMMENT ON {} IS {};",
                          is_index(part.kind) ? "INDEX " + sql(name)
                                              : fmt::format("CONSTRAINT {} ON {}", own, sql(table)),
                          literal(part.comment));
    }
    return text;
  }

  Script& script_;
  const Target& target_;
  Oid oid_;
  std::map<std::string, MadePart> made_;
};

/// An index is built much faster than it is kept up. A load only adds rows, and those of one table
/// with that very key cannot collide.
bool key_can_wait(const Target& target, const Site& site, const Settings& settings) {
  constexpr std::uint64_t least_bytes = 64 << 20;
  const Structure* const source = target.table->structure.get();
  return !settings.has_changes && settings.if_not_empty == IfNotEmpty::fail && source != nullptr &&
         source->bytes >= least_bytes && std::ranges::any_of(source->parts, &Part::is_key) &&
         std::ranges::count(site.targets, target.name, &Target::name) == 1;
}

/// The source's definition is ahead of the rows that are on their way. So a rule that is newer than
/// the copy waits for the finish, as does one that holds only at the end of a transaction.
Phase phase_of(const Part& part, const Target& target, const Site& site, const Settings& settings) {
  if (part.is_key) {
    return key_can_wait(target, site, settings) ? Phase::copied : Phase::created;
  }
  const bool is_new_table = target.begins && !(target.standing && target.standing->has_rows);
  if (part.kind == Kind::check && part.validated && is_new_table) {
    return Phase::created;
  }
  const bool is_late = target.memory && target.memory->indexed && part.kind != Kind::index;
  return is_late || (part.deferrable && !site.may_bypass) ? Phase::finished : Phase::copied;
}

const Target* referenced_by(const Part& key, const Site& site) {
  const auto found = std::ranges::find(site.targets, key.referenced, &Target::source);
  const auto is_copied = [&](const std::string& it) {
    return found->blueprint.find(it) != nullptr;
  };
  return found != site.targets.end() && std::ranges::all_of(key.referenced_columns, is_copied)
             ? &*found
             : nullptr;
}

struct Drop {
  std::string key;
  MadePart part;
};

/// The source's old rows may break a check that it has not validated.
bool hinders_a_copy(const Part& part, const Settings& settings) {
  return !part.validated ||
         (part.kind == Kind::index && settings.if_not_empty == IfNotEmpty::truncate);
}

/// `wanted` is null if the source no longer has the part.
using Verdict = std::function<bool(const Target& target, const MadePart& part, const Part* wanted)>;

void drop_parts(Script& script, const Progress& made, const Verdict& goes) {
  std::vector<Drop> drops;
  for (const Target& target : script.site().targets) {
    if (!target.own || !target.standing || !target.table->structure) {
      continue;
    }
    std::map<std::string, const Part*> wanted;
    for (const Part& part : target.blueprint.parts) {
      wanted[MadePart::key(target.standing->oid, part)] = &part;
    }
    for (const auto& [key, part] : MadePart::read(made, target.standing->oid)) {
      if (goes(target, part, wanted[key])) {
        drops.push_back({.key = key, .part = part});
      }
    }
  }
  // A foreign key goes before the index that it rests on.
  std::ranges::sort(drops, std::greater(), [](const Drop& it) { return it.part.kind; });
  for (const auto& [key, part] : drops) {
    script.add({.doing = fmt::format("drop {} from {}", part.name, part.table.full()),
                .sql = is_index(part.kind)
                           ? "DROP INDEX IF EXISTS " +
                                 sql({.schema = part.table.schema, .name = part.name})
                           : fmt::format("ALTER TABLE IF EXISTS {} DROP CONSTRAINT IF EXISTS {}",
                                         sql(part.table), identifier(part.name)),
                .made = {{key, std::nullopt}}});
  }
}

}  // namespace

void add_parts(Script& script, const Target& target, Phase phase, const Progress& made,
               const Settings& settings) {
  // The rows may not have caught up with the definition: a duplicate, an overlap, a failed check,
  // a column or a partition yet to come.
  const Names lagging = settings.has_changes && phase == Phase::copied
                            ? Names{"23505", "23P01", "23514", "42703", "42P01"}
                            : Names();
  Fitter fitter(script, target, made);
  for (const Part& part : target.blueprint.parts) {
    const Part& whole = fitter.whole_of(part);
    if (part.kind != Kind::foreign_key &&
        phase_of(whole, target, script.site(), settings) <= phase && !fitter.has(whole) &&
        !fitter.has(part)) {
      fitter.add(part, part.definition, lagging);
    }
  }
}

void add_foreign_keys(Script& script, const Target& target, const Progress& made) {
  constexpr auto no_unique_key = "42830";
  Fitter fitter(script, target, made);
  for (const Part& part : target.blueprint.parts) {
    if (part.kind != Kind::foreign_key || fitter.has(part)) {
      continue;
    }
    const Target* const referenced = referenced_by(part, script.site());
    const std::string reference = fmt::format(") REFERENCES {}(", part.referenced_sql);
    std::string definition = part.definition;
    if (referenced == nullptr || !definition.contains(reference)) {
      script.leave(
          fmt::format("foreign key {} of {}, whose referenced columns in {} are not copied",
                      part.name, part.table.full(), part.referenced.full()));
      continue;
    }
    definition.replace(definition.find(reference), reference.size(),
                       fmt::format(") REFERENCES {}(", sql(referenced->name)));
    fitter.add(part, definition, {no_unique_key});
  }
}

void drop_stale_parts(Script& script, const Progress& made) {
  drop_parts(script, made, [](const Target& /*target*/, const MadePart& part, const Part* wanted) {
    return wanted == nullptr && part.kind != Kind::primary_key;
  });
}

void make_way_for_rows(Script& script, const Progress& made, const Settings& settings) {
  drop_parts(script, made, [&](const Target& target, const MadePart& part, const Part* wanted) {
    if (wanted == nullptr) {
      return part.kind != Kind::primary_key && part.kind != Kind::index;
    }
    const bool minds_order = part.kind == Kind::foreign_key || part.deferrable;
    return target.begins ? minds_order || hinders_a_copy(*wanted, settings)
                         : minds_order && !script.site().may_bypass;
  });
}

}  // namespace sinkd::postgres::into
