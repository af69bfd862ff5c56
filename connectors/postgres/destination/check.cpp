#include "connectors/postgres/destination/check.hpp"

#include "connectors/postgres/destination/objections.hpp"
#include "connectors/postgres/destination/parts.hpp"
#include "connectors/postgres/destination/sql.hpp"
#include "connectors/postgres/destination/tables.hpp"
#include "connectors/postgres/destination/writer.hpp"

namespace sinkd::postgres::into {
namespace {

Finding note(const std::string& text, Names hints = {}) {
  return {.severity = Severity::note, .text = "postgres: " + text, .hints = std::move(hints)};
}

/// Plans the whole job, and runs none of it.
std::set<std::string> left_behind(Site& site, const Settings& settings, const Progress& made) {
  Script script(site);
  for (const Target& target : site.targets) {
    if (!target.standing) {
      create_table(script, target);
    }
    if (target.own) {
      add_parts(script, target, Phase::finished, made, settings);
      add_foreign_keys(script, target, made);
    }
    std::ranges::for_each(target.blueprint.left_behind,
                          [&](const std::string& it) { script.leave(it); });
    for (const Structure::Field& field : target.blueprint.fields) {
      if (field.sequence && !field.sequence->last) {
        script.leave(
            fmt::format("the value of the sequence {}, which the source's role may not "
                        "read; it will follow the column's greatest value",
                        field.sequence->sql));
      }
    }
  }
  for (const Target& target : site.targets) {
    bring_neighbours(script, target);
  }
  std::set<std::string> left = script.left_behind();
  for (const Target& target : site.targets) {
    for_each_need(target.blueprint, [&](const Structure::Need& need) {
      if (!need.extension.empty() && site.stock.at(need.description()).present) {
        left.erase("extension " + need.extension);
        left.erase("extension " + identifier(need.extension));
      }
    });
  }
  return left;
}

/// The target may have some of it already.
void strike_present(std::set<std::string>& left, Session& session, Call& call) {
  constexpr auto query = R"(
    SELECT o.type || ' ' || o.identity FROM (
      SELECT tableoid, oid FROM pg_proc UNION ALL SELECT tableoid, oid FROM pg_class
      UNION ALL SELECT tableoid, oid FROM pg_trigger UNION ALL SELECT tableoid, oid FROM pg_policy
      UNION ALL SELECT tableoid, oid FROM pg_extension) it, pg_identify_object(tableoid, oid, 0) o
    WHERE oid >= 16384)";
  for (Answer& row : session.ask("list the target's objects", query, call).value_or(Answers())) {
    left.erase(row.text());
  }
}

Finding on_triggers(const Target& target, bool bypassed, const Site& site) {
  const std::string text =
      fmt::format("the triggers of {} ({})", target.name.full(), joined(target.standing->triggers));
  if (bypassed) {
    return note(text + " do not fire for the job's rows");
  }
  return warning(text + " fire for the job's rows, and may change them",
                 target.repeats_a_trigger() ? Names{bypass_hint(site)} : Names());
}

Findings on_ties(Session& session, const Site& site, const Settings& settings, Call& call) {
  std::map<Oid, const Target*> targets;
  std::set<Oid> oids;
  for (const Target& target : site.targets) {
    if (target.standing) {
      targets[target.standing->oid] = &target;
      oids.insert(target.standing->oid);
    }
  }
  const Result<std::map<Oid, Ties>> ties = Ties::read(session, oids, call);
  if (!ties) {
    return {Finding::problem(ties.error())};
  }
  Findings findings;
  Names tied;
  for (const auto& [oid, target] : targets) {
    const Ties& it = ties->at(oid);
    if (!target->standing->triggers.empty()) {
      findings.push_back(
          on_triggers(*target, site.may_bypass && (it.tied || target->repeats_a_trigger()), site));
    }
    if (it.tied && !target->own) {
      tied.push_back(target->name.full());
    }
    if (target->standing->has_rows && settings.if_not_empty == IfNotEmpty::truncate &&
        !std::ranges::includes(oids, it.referrers)) {
      findings.push_back(Finding::problem(lasting_error(
          fmt::format("cannot truncate {}, since a table outside the job refers to it",
                      target->name.full()),
          {"Drop that foreign key, or set `if_not_empty: upsert`."})));
    }
  }
  if (!tied.empty()) {
    const std::string text =
        fmt::format("foreign keys or deferrable constraints tie {}", joined(tied));
    findings.push_back(site.may_bypass
                           ? note(text + ", so the job writes them as a replica does: it fires no "
                                         "trigger and checks no foreign key")
                           : warning(text + ", so changes go in one by one, and may be refused",
                                     {bypass_hint(site)}));
  }
  return findings;
}

}  // namespace

Findings check_site(Session& session, Site site, const Settings& settings, const Progress& made,
                    Call& call) {
  Findings findings;
  const auto out = std::back_inserter(findings);
  std::ranges::transform(objections(site, settings), out, Finding::problem);
  std::ranges::copy(doubts(site), out);
  std::ranges::copy(on_ties(session, site, settings, call), out);
  for (const Target& target : site.targets) {
    if (target.standing && !target.own && target.table->structure && !settings.appends) {
      findings.push_back(note(fmt::format("{} exists, so it gets no index, default or constraint",
                                          target.name.full())));
    }
  }
  std::set<std::string> left = left_behind(site, settings, made);
  strike_present(left, session, call);
  for (const std::string& what : left) {
    findings.push_back(note("left behind: " + what));
  }
  return findings;
}

}  // namespace sinkd::postgres::into
