#include "connectors/mysql/destination/foreman.hpp"

#include <ranges>

#include "connectors/mysql/destination/objections.hpp"
#include "connectors/mysql/destination/statements.hpp"
#include "connectors/mysql/source/link.hpp"

namespace sinkd::mysql {
namespace {

void list_what_is_left(const Site& site, Findings& findings) {
  std::set<std::string> left;
  for (const Target& target : site.targets) {
    if (!target.own) {
      continue;
    }
    left.insert(target.wanted.left_behind.begin(), target.wanted.left_behind.end());
    for (const Definition::ForeignKey& key : target.wanted.foreign_keys) {
      if (referenced_by(key, site) == nullptr) {
        left.insert(
            fmt::format("foreign key {} of {}, whose referenced columns in {} are not copied",
                        key.name, target.table->full_name(), key.referenced.full()));
      }
    }
  }
  for (const std::string& what : left) {
    findings.push_back(
        {.severity = Severity::note, .text = "mysql: left behind: " + printable(what)});
  }
}

}  // namespace

Findings Foreman::check(const Tables& tables) {
  const Result<Site> site = Site::inspect(session_, settings_, progress_, tables, defined_, call_);
  if (!site) {
    return {Finding::problem(site.error())};
  }
  Findings findings;
  std::ranges::transform(objections(*site, settings_, progress_), std::back_inserter(findings),
                         Finding::problem);
  for (const Target& target : site->targets) {
    if (const Result<> allowed = check_rights(target); !allowed) {
      findings.push_back(Finding::problem(allowed.error()));
    }
  }
  list_what_is_left(*site, findings);
  return findings;
}

Result<> Foreman::check_rights(const Target& target) {
  const std::string table = identifier(target.name);
  if (!target.standing) {
    return require_right(
        session_, creation_of(target),
        fmt::format(
            "CREATE, ALTER, DROP, INDEX, REFERENCES, SELECT, INSERT, UPDATE, DELETE ON {}.*",
            identifier(target.name.schema)),
        call_);
  }
  std::map<std::string, std::string> needs{
      {"INSERT", fmt::format("INSERT INTO {} () VALUES ()", table)}};
  if (settings_.mirrors() || settings_.if_not_empty == IfNotEmpty::upsert) {
    needs["DELETE"] = "DELETE FROM " + table;
    needs["UPDATE"] = fmt::format("UPDATE {0} SET {1} = {1}", table,
                                  identifier(target.standing->fields.front().name()));
  }
  Result<> allowed;
  for (const auto& [right, statement] : needs) {
    allowed = allowed ? require_right(
                            session_, statement,
                            fmt::format("{} ON {}", joined(std::views::keys(needs)), table), call_)
                      : allowed;
  }
  return allowed;
}

Result<Site> Foreman::survey(const Tables& tables) {
  Result<Site> site = Site::inspect(session_, settings_, progress_, tables, defined_, call_);
  const Errors errors = site ? objections(*site, settings_, progress_) : Errors();
  return errors.empty() ? site : fail(errors.front());
}

Result<Delta> Foreman::define(const Tables& tables, Writer& writer) {
  Result<Site> site = survey(tables);
  if (!site) {
    return fail(site.error());
  }
  for (Target& target : site->targets) {
    if (const Result<> prepared = prepare(target, writer); !prepared) {
      return fail(prepared.error());
    }
  }
  return route(*site, writer);
}

Result<> Foreman::prepare(Target& target, Writer& writer) {
  const std::string doing = "prepare " + name_of(target.name);
  if (target.begins) {
    progress_.set_own(Target::filled_key(target.name), "");
  }
  if (!target.standing) {
    // First, since DDL cannot commit together with anything.
    progress_.set_own(Target::made_key(target.name), "yes");
    Result<> made = writer.commit({}, call_);
    const auto schemas =
        made ? session_.ask(doing,
                            "SELECT 1 FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = " +
                                literal(target.name.schema),
                            call_)
             : fail(made.error());
    made = schemas ? made : fail(schemas.error());
    made =
        made && schemas->empty()
            ? session_.run(doing, "CREATE DATABASE IF NOT EXISTS " + identifier(target.name.schema),
                           call_)
            : made;
    return made ? alter(target, {creation_of(target)}) : made;
  }
  const bool empties =
      target.begins && target.has_rows && settings_.if_not_empty == IfNotEmpty::truncate;
  Result<> done = empties && !settings_.has_one_commit
                      ? session_.run(doing, "TRUNCATE " + identifier(target.name), call_)
                      : Result<>();
  done = done ? alter(target, evolution_of(target, false)) : done;
  if (done && empties && settings_.has_one_commit) {
    done = writer.begin(call_);
    done = done ? session_.run(doing, "DELETE FROM " + identifier(target.name), call_) : done;
  }
  return done;
}

Result<> Foreman::alter(Target& target, const Names& statements) {
  if (statements.empty()) {
    return {};
  }
  const Result<> done = session_.run_all("prepare " + name_of(target.name), statements, call_);
  auto standing = done ? Definition::read(session_, target.name, call_) : fail(done.error());
  if (!standing || !*standing) {
    return fail(standing ? table_is_gone(settings_, target.table->full_name(), target.name)
                         : standing.error());
  }
  target.standing = std::move(*standing);
  return {};
}

Delta Foreman::route(const Site& site, Writer& writer) {
  Delta delta;
  for (const Target& target : site.targets) {
    writer.route(Route::of(target, settings_, site.abilities));
    const std::string source = target.table->full_name();
    const std::string text = target.remembered().text(source);
    if (const auto old = defined_.find(Memory::key(source));
        old == defined_.end() || old->second != text) {
      delta[Memory::key(source)] = text;
    }
  }
  return delta;
}

Result<Delta> Foreman::complete(const Tables& tables, Stage stage, Writer& writer) {
  const bool finishes = stage == Stage::finished;
  Result<Site> site = survey(tables);
  if (!site) {
    return fail(site.error());
  }
  Result<> done;
  for (Target& target : site->targets) {
    done = done && finishes ? alter(target, evolution_of(target, settings_.mirrors())) : done;
    done = done && target.own ? add_indexes(target, stage) : done;
  }
  for (const Target& target : site->targets) {
    done = done && finishes ? finish(target, *site) : done;
  }
  if (!done) {
    return fail(done.error());
  }
  if (done = progress_.has_news() ? writer.commit({}, call_) : done; !done) {
    return fail(done.error());
  }
  return finishes ? route(*site, writer) : Delta();
}

/// The source's definition is ahead of the rows that are on their way, so a unique index that they
/// might break waits for the finish, unless it was there when the copy ended.
Result<> Foreman::add_indexes(const Target& target, Stage stage) {
  const std::string indexed_key = "_indexed/" + target.name.full();
  const bool may_lag = settings_.has_changes && stage == Stage::copied;
  const bool is_late = may_lag && !progress_.own(indexed_key).empty();
  for (const auto& [index, statement] : missing_indexes(target)) {
    if (index->is_unique && is_late) {
      continue;
    }
    progress_.set_own(Target::index_key(target.name, index->name), "yes");
    Result<> added =
        session_.run(fmt::format("add {} to {}", printable(index->name), name_of(target.name)),
                     statement, call_);
    if (!added && (!may_lag || session_.error_number() != errors::duplicate_entry)) {
      return added;
    }
  }
  progress_.set_own(indexed_key, "yes");
  return {};
}

Result<> Foreman::finish(const Target& target, const Site& site) {
  const std::string doing = "finish " + name_of(target.name);
  const Definition& standing = *target.standing;
  Result<> done;
  for (const Definition::ForeignKey& key : standing.foreign_keys) {
    done = done ? require_no_orphans(key, target.name, key.referenced) : done;
  }
  for (const Definition::ForeignKey& key : target.wanted.foreign_keys) {
    const Target* const parent = referenced_by(key, site);
    const bool is_there = std::ranges::count(standing.foreign_keys, name_in_target(key, target),
                                             &Definition::ForeignKey::name) > 0;
    if (target.own && parent != nullptr && !is_there) {
      done = done ? require_no_orphans(key, target.name, parent->name) : done;
      done = done ? session_.run(doing, addition_of(key, target, parent->name), call_) : done;
    }
  }
  if (done && target.wanted.counter > standing.counter &&
      std::ranges::any_of(standing.fields, &Definition::Field::counts)) {
    done = session_.run(doing,
                        fmt::format("ALTER TABLE {} AUTO_INCREMENT = {}", identifier(target.name),
                                    target.wanted.counter),
                        call_);
  }
  return done;
}

Result<> Foreman::require_no_orphans(const Definition::ForeignKey& key, const TableName& child,
                                     const TableName& parent) {
  Result<Answers> orphans = session_.ask("test the foreign key " + printable(key.name),
                                         orphan_query(key, child, parent), call_);
  if (orphans && !orphans->empty()) {
    return fail(lasting_error(
        fmt::format("{} has a row with ({}) = ({}), which {} lacks, against the foreign key {}",
                    name_of(child), printable(joined(key.columns)),
                    printable(orphans->front().text()), name_of(parent), printable(key.name)),
        {"If a cascade at the source removed it without logging that, delete it in the target. "
         "Then start the stream again."}));
  }
  return orphans ? Result<>() : fail(orphans.error());
}

}  // namespace sinkd::mysql
