#pragma once

#include <string>
#include <string_view>

#include "connectors/directory/journal.hpp"
#include "connectors/directory/names.hpp"
#include "connectors/directory/staging.hpp"

namespace sinkd::directory {

/// What a job's journal says: its progress, and what is to become of its files. Each change takes
/// effect with the journal's next commit. Paths start at the root.
///
///   progress/KEY            the job's progress
///   stamp                   of its latest file's name, so that names rise even if the clock falls
///   publish/STAGED          the path that a staged file is to get
///   remove/PATH             a published file that has been replaced
///   table/NAME/filled       the table has had a file since it began
///   table/NAME/replaces     the folder whose earlier files go when the copy is whole
///   table/NAME/held/STAGED  like `publish`, but not until then
class Manifest {
 public:
  Manifest(Path root, const JobContext& job, const Workroom& room, Journal& journal)
      : root_(std::move(root)), job_(job), room_(room), journal_(journal) {}

  static Progress progress_in(const Journal& journal);
  void record(const Delta& delta);

  /// Forgets the tables that have been reset, and gives up the files that were held for them.
  void keep_only(const Progress& defined);
  /// If the job has files in the folder, they stay, and the table's new ones wait.
  Result<> plan_replacement(const Table& table, const Path& folder);
  /// The copy is whole: the files that have waited take the place of the earlier ones.
  Result<> replace();

  [[nodiscard]] bool is_filled(const Table& table) const;
  /// Names the file, and makes sure that its folder can take it.
  Result<> add(const StagedFile& file, const Path& folder, std::string_view extension);

  /// Publishes and removes as the last commit says. Any writer may do so, any number of times.
  Result<> carry_out(Call& call);
  /// Removes the files in the workroom that no commit needs.
  [[nodiscard]] Result<> sweep() const;

 private:
  [[nodiscard]] Result<std::vector<std::string>> own_files_in(const Path& folder) const;
  Result<> replace(const std::string& table, const Path& folder);
  Result<> publish(const std::string& staged, const Path& target) const;
  Result<> publish_files(Call& call) const;
  Result<> remove_replaced_files(Call& call) const;
  Stamp next_stamp();

  Path root_;
  const JobContext& job_;
  const Workroom& room_;
  Journal& journal_;
};

}  // namespace sinkd::directory
