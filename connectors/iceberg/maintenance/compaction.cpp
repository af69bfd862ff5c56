#include "connectors/iceberg/maintenance/compaction.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "connectors/iceberg/table/rows.hpp"
#include "core/model/text.hpp"

namespace sinkd::iceberg {
namespace {

std::set<std::string_view> paths_of(const Files& files) {
  std::set<std::string_view> paths;
  for (const FileRef& file : files) {
    paths.insert(file->path);
  }
  return paths;
}

/// Whether each is still live, with the same deletes.
bool are_untouched(std::span<const Group> groups, const Contents& now) {
  std::map<std::string_view, const Part*> live;
  for (const Part& part : now.parts) {
    live[part.data->path] = &part;
  }
  const auto is_untouched = [&](const Part& part) {
    const auto found = live.find(part.data->path);
    return found != live.end() && paths_of(found->second->deletes) == paths_of(part.deletes);
  };
  return std::ranges::all_of(
      groups, [&](const Group& it) { return std::ranges::all_of(it, is_untouched); });
}

std::size_t count_of(const Files& files, Content content) {
  return static_cast<std::size_t>(std::ranges::count(files, content, &File::content));
}

}  // namespace

Tidied Compactor::merge_files(const Round& round) {
  const Result<Contents> contents = candidates(round.head);
  const auto change = contents ? replace(round, files_to_merge(contents->parts, round.pace), {})
                               : fail(contents.error());
  if (!change || !*change) {
    return change ? Tidied() : fail(change.error());
  }
  const std::size_t merged = count_of((*change)->removed, Content::data);
  return Report{merged,
                fmt::format("compacted {} data files into {}", merged, (*change)->added.size())};
}

Tidied Compactor::fold_deletes(const Round& round) {
  const Result<Contents> contents = candidates(round.head);
  const auto change =
      contents ? replace(round, files_to_fold(contents->parts, round.pace, copies_on_write_),
                         contents->dangling_deletes)
               : fail(contents.error());
  if (!change || !*change) {
    return change ? Tidied() : fail(change.error());
  }
  const std::size_t rewritten = count_of((*change)->removed, Content::data);
  return Report{(*change)->removed.size(),
                fmt::format("folded {} delete files into {} data files",
                            (*change)->removed.size() - rewritten, rewritten)};
}

Tidied Compactor::merge_manifests(const Round& round) {
  const auto manifests = round.head.manifests();
  if (!manifests) {
    return fail(manifests.error());
  }
  const std::set<std::string> paths = manifests_to_merge(*manifests, round.pace);
  const Result<bool> merged = paths.empty() ? false : round.commit({.manifests_to_merge = paths});
  if (!merged || !*merged) {
    return merged ? Tidied() : fail(merged.error());
  }
  return Report{paths.size(), fmt::format("merged {} manifests", paths.size())};
}

Result<Contents> Compactor::candidates(const Head& head) const {
  Result<Contents> contents = contents_of(head);
  if (contents) {
    std::erase_if(contents->parts, [&](const Part& it) {
      return !head.table().schema.alien_fields.empty() || unreadable_.contains(it.data->path);
    });
  }
  return contents;
}

Result<std::optional<Change>> Compactor::replace(const Round& round, std::span<const Group> groups,
                                                 const Files& dangling_deletes) {
  Head& head = round.head;
  Change change{.removed = dangling_deletes};
  std::size_t done = 0;
  for (; done < groups.size() && (done == 0 || !round.is_over()); ++done) {
    if (const Result<> rewritten = rewrite(head, groups[done], change.added); !rewritten) {
      return fail(rewritten.error());
    }
    for (const Part& part : groups[done]) {
      change.removed.push_back(part.data);
      std::ranges::copy(part.own_deletes(), std::back_inserter(change.removed));
    }
  }
  if (change.removed.empty()) {
    return std::nullopt;
  }
  bool overtaken = false;
  const Result<> ended =
      until_uncontested(head, [&, schema = head.table().schema.id]() -> Result<bool> {
        const Result<bool> committed = round.commit(change);
        if (!committed || *committed) {
          return committed;
        }
        const Result<Contents> now = contents_of(head);
        overtaken =
            now && (head.table().schema.id != schema || !are_untouched(groups.first(done), *now));
        return now ? Result<bool>(overtaken) : fail(now.error());
      });
  if (!ended) {
    return fail(ended.error());
  }
  left_files_ = left_files_ || overtaken;
  return overtaken ? std::nullopt : std::optional(std::move(change));
}

Result<> Compactor::rewrite(const Head& head, const Group& group, Files& written) {
  Rewriter rewriter(head, *group.front().data);
  for (const Part& part : group) {
    const Result<Deleted> deleted = read_deleted(head, part);
    Result<> added = deleted ? rewriter.add(*part.data, *deleted) : fail(deleted.error());
    if (!added) {
      if (added.error().cause.contains(printable(part.data->path))) {
        unreadable_.insert(part.data->path);
      }
      return added;
    }
  }
  return rewriter.finish(written);
}

}  // namespace sinkd::iceberg
