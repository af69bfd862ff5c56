#include "connectors/directory/audit.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <set>

#include "connectors/directory/errors.hpp"
#include "connectors/directory/export_reader.hpp"
#include "connectors/directory/names.hpp"

namespace sinkd::directory {
namespace {

/// The folders under `root` that fit the pattern, in which `*` is escaped unless it is a wildcard.
Result<std::vector<Path>> folders_like(const Path& root, const Path& pattern) {
  std::vector<Path> folders{root};
  for (const Path& part : pattern) {
    for (const Path& parent : std::exchange(folders, {})) {
      const auto names = names_in(parent);
      if (!names) {
        return fail(names.error());
      }
      std::error_code unreadable;
      for (const std::string& name : *names) {
        if (fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) == 0 &&
            std::filesystem::is_directory(parent / name, unreadable)) {
          folders.push_back(parent / name);
        }
      }
    }
  }
  return folders;
}

class DirectoryAudit final : public formats::FormAudit {
 public:
  DirectoryAudit(Settings settings, JobContext job)
      : settings_(std::move(settings)), job_(std::move(job)) {}

  Result<std::vector<Holding>> open(const Tables& tables, const Progress& /*defined*/,
                                    Call& /*call*/) override {
    tables_ = tables;
    for (const TableRef& table : tables) {
      auto reader = make_export_reader(settings_.encoding, table, readers_.size(), job_.node);
      if (!reader) {
        return fail(reader.error());
      }
      adopt(readers_.emplace_back(std::move(*reader))->form());
    }
    return holdings();
  }

  Result<> scan(Register& found, Call& call) override {
    for (std::size_t index = 0; index < tables_.size(); ++index) {
      const auto files = found.wants(index) ? files_of(index, found) : std::vector<Path>();
      if (!files) {
        return fail(files.error());
      }
      for (const Path& file : *files) {
        const WallTime written_at = time_in_name(file.filename().native()).value_or(WallTime());
        if (Result<> read = readers_[index]->read(file, written_at, found, call); !read) {
          return read;
        }
      }
    }
    return {};
  }

 private:
  /// Oldest first. Whoever reads the folder gets a file that no job has written too.
  Result<std::vector<Path>> files_of(std::size_t index, Register& found) const {
    const auto folders = folders_like(settings_.root, folder_pattern(settings_, *tables_[index]));
    if (!folders) {
      return fail(folders.error());
    }
    const std::string ending = fmt::format(".{}", settings_.encoding.name());
    std::vector<Path> files;
    for (const Path& folder : *folders) {
      const auto names = names_in(folder);
      if (!names) {
        return fail(names.error());
      }
      std::set<std::string_view> own_stamps;  // Another file with one of these is a copy.
      for (const std::string& name : *names) {
        if (is_file_of(job_, name)) {
          own_stamps.insert(stamp_in_name(name));
        }
      }
      for (const std::string& name : *names) {
        if (time_in_name(name) && !own_stamps.contains(stamp_in_name(name))) {
          found.remark(index, "the files of other jobs or hosts in its folder were not read");
        } else if (name.ends_with(ending) && !name.starts_with('.')) {
          files.push_back(folder / name);
        }
      }
    }
    std::ranges::sort(files, {}, &Path::filename);
    return files;
  }

  Settings settings_;
  JobContext job_;
  Tables tables_;
  std::vector<std::unique_ptr<ExportReader>> readers_;
};

}  // namespace

std::unique_ptr<Audit> make_audit(Settings settings, JobContext job) {
  return std::make_unique<DirectoryAudit>(std::move(settings), std::move(job));
}

}  // namespace sinkd::directory
