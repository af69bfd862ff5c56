#include "connectors/file/walk.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <ranges>
#include <set>
#include <tuple>

#include "connectors/file/family_guesser.hpp"
#include "core/model/text.hpp"

namespace sinkd::file {
namespace {

/// A log or a rotation on its way to another name.
bool is_temporary(const std::string& pattern, const std::string& name) {
  const std::filesystem::path path(name);
  return has_wildcard(pattern) && path.extension() == ".tmp" &&
         (name_fits(pattern, path.stem()) || is_unfinished_archive(name));
}

/// Such as `.log`. The end of `10.0.0` is none.
bool has_extension(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  return dot != std::string_view::npos &&
         name.find_first_not_of("0123456789", dot + 1) != std::string_view::npos;
}

/// As `app.log.old` extends `app.log`.
bool extends_one_of(const std::set<std::string>& names, std::string_view name) {
  while (!name.empty()) {
    name.remove_suffix(1);
    if (names.contains(std::string(name))) {
      return true;
    }
  }
  return false;
}

std::string idle_warning(const Glob& glob) {
  const auto barrier = sandbox().hides(glob.root);
  return fmt::format("{} matches no file{}", printable(glob.text),
                     barrier ? ". " + barrier->hint() : "");
}

class Walk {
 public:
  Walk(const Selection& selection, Folders& folders, const KnownLog& known, Call& call)
      : selection_(&selection), folders_(&folders), known_(&known), call_(&call) {}

  Listing run() && {
    for (const Glob& glob : selection_->files) {
      const std::size_t before = sightings_;
      follow(glob, &Walk::take_log);
      if (sightings_ == before) {
        listing_.idle_globs.push_back(glob);
        listing_.warnings.push_back(idle_warning(glob));
      }
    }
    for (const Glob& glob : selection_->rotated) {
      follow(glob, &Walk::take_rotated);
    }
    place_rotated();
    return std::move(listing_);
  }

 private:
  /// A folder, and the index of the glob's part that its items have to fit.
  struct Stop {
    std::string path;
    std::size_t part = 0;
    bool linked = false;
  };
  using Take = void (Walk::*)(const Glob&, const Stop&, const Folder&, const Folder::Item&);

  void follow(const Glob& glob, Take take) {
    std::set<std::tuple<std::uint64_t, std::uint64_t, std::size_t>> visited;  // Links may loop.
    std::deque<Stop> stops{{.path = glob.root}};
    while (!stops.empty()) {
      const Stop stop = std::move(stops.front());
      stops.pop_front();
      const Folder& folder = folders_->list(stop.path);
      call_->moved("looking for files");
      if (folder.error != 0 && (!is_absence(folder.error) || stop.path == glob.root)) {
        listing_.blind_spots[stop.path] = folder.error;
      }
      if (!visited.emplace(folder.status.device, folder.status.id.inode, stop.part).second) {
        continue;
      }
      if (stop.part + 1 < glob.parts.size()) {
        descend(glob.parts[stop.part], stop, folder, stops);
        continue;
      }
      for (const Folder::Item& item : folder.items) {
        if (item.kind == Kind::file || item.kind == Kind::link) {
          (this->*take)(glob, stop, folder, item);
        }
      }
    }
  }

  /// Links wait at the back, so that a folder with two paths is known by its own.
  void descend(const std::string& pattern, const Stop& stop, const Folder& folder,
               std::deque<Stop>& stops) {
    const bool any_depth = pattern == Glob::any_folders;
    for (const Folder::Item& item : folder.items) {
      const bool may_be_folder = item.kind == Kind::folder || item.kind == Kind::link;
      if (!may_be_folder || !name_fits(pattern, item.name) ||
          excludes_folder(stop.path + item.name)) {
        continue;
      }
      Stop next{.path = stop.path + item.name + '/',
                .part = stop.part + (any_depth ? 0 : 1),
                .linked = stop.linked || item.kind == Kind::link};
      stops.insert(item.kind == Kind::link ? stops.end() : stops.begin(), std::move(next));
    }
    if (any_depth) {
      stops.push_front({.path = stop.path, .part = stop.part + 1, .linked = stop.linked});
    }
  }

  void take_log(const Glob& glob, const Stop& stop, const Folder& folder,
                const Folder::Item& item) {
    const std::string& pattern = glob.parts.back();
    const bool fits = name_fits(pattern, item.name);
    for (Rotation& rotation : rotations_of(item.name)) {
      // Under `*`, `worker.1` with no `worker` beside it is a log of its own, and so is `10.0.0.1`.
      // `app.log.1` is not: in mid-rotation there is no `app.log` either.
      const bool plausible = !fits || has_extension(rotation.stem) ||
                             folder.find(rotation.stem) != nullptr ||
                             (*known_)(stop.path + rotation.stem);
      if (plausible && name_fits(pattern, rotation.stem)) {
        add({.name = {.path = stop.path + item.name,
                      .family = stop.path + rotation.stem,
                      .rank = std::move(rotation.rank)},
             .inode = item.inode,
             .linked = stop.linked});
        return;
      }
    }
    if (!fits || is_temporary(pattern, item.name)) {
      return;
    }
    const std::string path = stop.path + item.name;
    if (item.kind == Kind::link) {
      take_link(path);
    } else {
      add({.name = {.path = path, .family = path}, .inode = item.inode, .linked = stop.linked});
    }
  }

  /// A link's log is rotated where the link points.
  void take_link(const std::string& path) {
    const auto status = status_of(path);
    if (status ? status->kind == Kind::file : !is_absence(status.error())) {
      add({.name = {.path = path, .family = path},
           .inode = status ? status->id.inode : 0,
           .linked = true});
    }
    const std::string target = resolve(path);
    const std::string folder(folder_of(target));
    const std::string stem(name_of(target));
    for (const Folder::Item& item : folders_->list(folder).starting_with(stem)) {
      for (Rotation& rotation : rotations_of(item.name)) {
        if (rotation.stem == stem) {
          add({.name = {.path = folder + item.name, .family = path, .rank = rotation.rank},
               .inode = item.inode,
               .linked = true});
        }
      }
    }
  }

  /// The end of a chain of links, which need not exist. Each folder on the way is kept in view.
  std::string resolve(std::filesystem::path path) {
    constexpr int max_links = 40;
    for (int hop = 0; hop < max_links; ++hop) {
      std::error_code not_a_link;
      const std::filesystem::path target = std::filesystem::read_symlink(path, not_a_link);
      if (not_a_link) {
        break;
      }
      folders_->list(std::string(folder_of(path.native())));
      path = path.parent_path() / target;
    }
    return path;
  }

  void take_rotated(const Glob& glob, const Stop& stop, const Folder& /*folder*/,
                    const Folder::Item& item) {
    const auto fits = [&](const std::string& name) { return name_fits(glob.parts.back(), name); };
    const bool packed = std::ranges::any_of(rotations_of(item.name), [&](const Rotation& rotation) {
      return !rotation.rank.usual && fits(rotation.stem);
    });
    if ((fits(item.name) || packed) && !is_unfinished_archive(item.name)) {
      rotated_.push_back({.name = {.path = stop.path + item.name}, .inode = item.inode});
    }
  }

  /// Gives each match of `rotated` a family. It may have passed for a live file so far.
  void place_rotated() {
    if (rotated_.empty()) {
      return;
    }
    std::set<std::string> logs;
    for (const Sighting& sighting : std::views::values(listing_.files)) {
      logs.emplace(name_of(sighting.name.family));
    }
    for (const Sighting& sighting : rotated_) {
      if (!may_be_live(sighting.name.path, logs)) {
        listing_.files.erase(sighting.name.path);
      }
    }
    const FamilyGuesser guesser(listing_, selection_->files);
    for (Sighting& sighting : rotated_) {
      if (!listing_.files.contains(sighting.name.path)) {
        sighting.name = guesser.name(sighting.name.path);
        add(std::move(sighting));
      }
    }
  }

  /// A `rotated` that is too wide must not swallow the log itself.
  [[nodiscard]] bool may_be_live(const std::string& path, const std::set<std::string>& logs) const {
    const std::string_view name = name_of(path);
    return (rank_of(name).numbers.empty() && !extends_one_of(logs, name)) ||
           std::ranges::any_of(selection_->files, [&](const Glob& glob) {
             return glob.root + glob.parts.front() == path;
           });
  }

  void add(Sighting sighting) {
    if (excluded(sighting.name.path) || excluded(sighting.name.family)) {
      return;
    }
    ++sightings_;
    const auto [entry, added] = listing_.files.try_emplace(sighting.name.path, sighting);
    // A name that is both a log and a rotation counts as a rotation.
    if (!added && !sighting.linked && (entry->second.linked || entry->second.name.live())) {
      entry->second = std::move(sighting);
    }
  }

  [[nodiscard]] bool excluded(const std::string& path) const {
    return std::ranges::any_of(selection_->exclude,
                               [&](const Glob& glob) { return glob.matches(path); });
  }

  /// By its own name, or by a pattern for all below it.
  [[nodiscard]] bool excludes_folder(const std::string& path) const {
    return std::ranges::any_of(selection_->exclude, [&](const Glob& glob) {
      return glob.matches(path) ||
             (glob.text.ends_with(Glob::any_folders) && glob.matches(path + '/'));
    });
  }

  const Selection* selection_;
  Folders* folders_;
  const KnownLog* known_;
  Call* call_;
  Listing listing_;
  std::vector<Sighting> rotated_;
  std::size_t sightings_ = 0;
};

}  // namespace

Listing walk(const Selection& selection, Folders& folders, const KnownLog& known, Call& call) {
  Listing listing = Walk(selection, folders, known, call).run();
  folders.prune();
  return listing;
}

}  // namespace sinkd::file
