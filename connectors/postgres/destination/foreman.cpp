#include "connectors/postgres/destination/foreman.hpp"

#include <fmt/core.h>

#include "connectors/postgres/destination/objections.hpp"
#include "connectors/postgres/destination/orphans.hpp"
#include "connectors/postgres/destination/parts.hpp"
#include "connectors/postgres/destination/tables.hpp"

namespace sinkd::postgres::into {
namespace {

/// Stops at the first that fails.
template <typename... Steps>
Result<> in_turn(const Steps&... steps) {
  Result<> done;
  ((done = done ? steps() : done), ...);
  return done;
}

/// Once the target has been made to fit the shape.
Memory memory_of(const Target& target) {
  Memory memory =
      target.memory.value_or(Memory{.oid = target.standing->oid, .target = target.name});
  bool has_all = true;
  for (const Structure::Field& field : target.blueprint.fields) {
    if (!target.carries(field.name)) {
      has_all =
          has_all && (!field.generated.empty() || target.standing->find(field.name) != nullptr);
    } else if (field.number != 0 || !memory.columns.contains(field.name)) {
      memory.columns[field.name] = {.number = field.number, .type = field.type};
    }
  }
  memory.storage = has_all ? target.blueprint.storage : memory.storage;
  return memory;
}

}  // namespace

Result<Delta> Foreman::define() {
  const Progress& made = crew_.progress.made();
  const auto make_way = [&](Script& script) { make_way_for_rows(script, made, crew_.settings); };
  const auto add_keys = [&](Script& script, const Target& target) {
    if (target.begins) {
      add_parts(script, target, Phase::created, made, crew_.settings);
    }
  };
  commits_steps_ = true;
  if (const Result<> ready = in_turn([&] { return admit(); }, [&] { return round(add_labels); });
      !ready) {
    return fail(ready.error());
  }
  commits_steps_ = false;
  const Result<> done = in_turn([&] { return create_tables(); }, [&] { return round(make_way); },
                                [&] { return empty_tables(); }, [&] { return evolve_tables(); },
                                [&] { return for_own_targets(add_keys); },
                                [&] { return crew_.writer.learn(site_, call_); });
  return done ? conclude(false) : fail(done.error());
}

Result<Delta> Foreman::complete(Stage stage) {
  const Progress& made = crew_.progress.made();
  const auto drop_stale = [&](Script& script) { drop_stale_parts(script, made); };
  const auto add_indexes = [&](Script& script, const Target& target) {
    add_parts(script, target, Phase::copied, made, crew_.settings);
    analyze(script, target, crew_.settings);
  };
  commits_steps_ = true;
  const Result<> done =
      in_turn([&] { return crew_.writer.verify(true, call_); }, [&] { return inspect(); },
              [&] { return round(drop_stale); },
              [&] { return stage == Stage::finished ? finish() : for_own_targets(add_indexes); },
              [&] { return crew_.writer.learn(site_, call_); });
  return done ? conclude(true) : fail(done.error());
}

Result<> Foreman::admit() {
  const Result<> inspected = inspect();
  return inspected ? first_of(objections(site_, crew_.settings)) : inspected;
}

Result<> Foreman::create_tables() {
  if (std::ranges::all_of(site_.targets,
                          [](const Target& it) { return it.standing.has_value(); })) {
    return {};
  }
  std::set<TableName> created;
  const Step take_turn{.doing = "wait for another job to create its tables",
                       .sql = std::string(creation_lock)};
  const auto create = [&](Script& script, const Target& target) {
    if (!target.standing && created.insert(target.name).second) {
      create_table(script, target);
    }
  };
  Result<> done = in_turn([&] { return run(take_turn); }, [&] { return admit(); },
                          [&] { return for_each_target(create); });
  for (Target& target : site_.targets) {
    if (done && created.contains(target.name)) {
      crew_.progress.note_made({{std::to_string(target.standing->oid), target.name.full()}});
      target.own = true;
    }
  }
  return done;
}

Result<> Foreman::empty_tables() {
  Names tables;
  bool has_rows = false;
  for (const Target& target : site_.targets) {
    if (target.begins && crew_.settings.if_not_empty == IfNotEmpty::truncate) {
      tables.push_back(target.table->full_name());
      has_rows = has_rows || target.standing->has_rows || !among(target.standing->rights, "SELECT");
    }
  }
  if (!has_rows) {
    return {};
  }
  return in_turn([&] { return crew_.writer.learn(site_, call_); },
                 [&] { return crew_.writer.empty(tables, call_); }, [&] { return inspect(); });
}

/// One at a time, since tables may share a target.
Result<> Foreman::evolve_tables() {
  Result<> done;
  for (std::size_t place = 0; done && place < tables_.size(); ++place) {
    done = round([&](Script& script) { evolve(script, site_.targets[place], crew_.settings); });
  }
  return done;
}

Result<> Foreman::finish() {
  const Progress& made = crew_.progress.made();
  const auto settle = [&](Script& script, const Target& target) {
    if (target.table->structure && crew_.settings.has_changes) {
      settle_columns(script, target, crew_.settings);
    }
  };
  const auto add_rest = [&](Script& script, const Target& target) {
    add_parts(script, target, Phase::finished, made, crew_.settings);
    analyze(script, target, crew_.settings);
  };
  const auto relate = [&](Script& script, const Target& target) {
    add_foreign_keys(script, target, made);
  };
  const auto count_on = [&](Script& script, const Target& target) {
    advance_sequences(script, target, crew_.settings);
  };
  return in_turn([&] { return first_of(objections_to_finishing(site_, crew_.settings)); },
                 [&] { return round(add_labels); }, [&] { return for_own_targets(settle); },
                 [&] { return for_own_targets(add_rest); }, [&] { return for_own_targets(relate); },
                 [&] { return for_each_target(bring_neighbours); },
                 [&] { return look_for_orphans(crew_.session, site_, call_); },
                 [&] { return for_each_target(count_on); });
}

Result<Delta> Foreman::conclude(bool indexed) {
  Delta delta;
  for (const Target& target : site_.targets) {
    Memory memory = indexed && target.memory ? *target.memory : memory_of(target);
    memory.indexed = memory.indexed || indexed;
    memory.write(target.table->full_name(), defined_, delta);
  }
  const Result<> done =
      delta.empty() ? crew_.progress.commit(crew_.session, {}, call_)
                    : crew_.session.run("restore the search path", "RESET search_path", call_);
  return done ? Result<Delta>(delta) : fail(done.error());
}

Result<> Foreman::round(const std::function<void(Script&)>& plan) {
  Script script(site_);
  plan(script);
  for (const std::string& what : script.left_behind()) {
    crew_.log(LogLevel::warning, "left behind: " + what);
  }
  for (const Step& step : script.steps()) {
    if (Result<> done = run(step); !done) {
      return done;
    }
  }
  return script.steps().empty() ? Result<>() : inspect();
}

Result<> Foreman::for_each_target(const Planner& plan) {
  return round([&](Script& script) {
    for (const Target& target : site_.targets) {
      plan(script, target);
    }
  });
}

Result<> Foreman::for_own_targets(const Planner& plan) {
  return for_each_target([&](Script& script, const Target& target) {
    if (target.own) {
      plan(script, target);
    }
  });
}

Result<> Foreman::run(const Step& step) {
  Session& session = crew_.session;
  call_.moved("preparing the target tables");
  Result<> done = begin();
  done = done ? session.run(step.doing, step.sql, call_) : done;
  if (!done && commits_steps_ && among(step.excused, session.sqlstate())) {
    crew_.log(LogLevel::warning, done.error().cause + "; the job goes on without that");
    return session.run("roll back", "ROLLBACK", call_);
  }
  if (!done) {
    if (!step.hint.empty()) {
      done.error().hints.push_back(step.hint);
    }
    return done;
  }
  crew_.progress.note_made(step.made);
  return commits_steps_ ? crew_.progress.commit(session, {}, call_) : done;
}

/// With no search path, names are spelt as the source spells them.
Result<> Foreman::begin() {
  return crew_.session.run(
      "begin a transaction",
      fmt::format("{}SET LOCAL search_path = ''", crew_.session.in_transaction() ? "" : "BEGIN;"),
      call_);
}

Result<> Foreman::inspect() {
  const Result<> begun = begin();
  Result<Site> site = begun ? Site::inspect(crew_.session, crew_.settings, tables_, defined_,
                                            crew_.progress.made(), call_)
                            : fail(begun.error());
  if (!site) {
    return fail(site.error());
  }
  site_ = std::move(*site);
  for (const Target& target : site_.targets) {
    if (target.memory && target.memory->target == target.name && !target.standing) {
      return fail(table_is_gone(crew_.settings, target.table->full_name(), target.name));
    }
  }
  return {};
}

}  // namespace sinkd::postgres::into
