#include "connectors/iceberg/delivery/unpack.hpp"

#include <algorithm>

#include "connectors/iceberg/format/packed.hpp"
#include "connectors/iceberg/table/errors.hpp"
#include "connectors/iceberg/table/key_index.hpp"
#include "connectors/iceberg/table/rows.hpp"

namespace sinkd::iceberg {
namespace {

class Unpacker {
 public:
  Unpacker(const Head& head, const Parcel& parcel)
      : head_(head),
        parcel_(parcel),
        change_{.added = parcel.earlier_files, .truncates = parcel.truncates},
        left_to_remove_(parcel.removals.counts) {}

  Result<Change> run() {
    const bool touches_old_rows =
        !parcel_.truncates && (!parcel_.fills.empty() || !left_to_remove_.empty());
    Result<Contents> contents = touches_old_rows ? contents_of(head_) : Contents();
    Result<> done = contents ? fill(contents->parts) : fail(contents.error());
    done = done && !left_to_remove_.empty() ? remove_rows(std::move(contents->parts)) : done;
    if (!done) {
      return fail(done.error());
    }
    for (const FileRef& file : written_) {
      change_.drafts.push_back(file->path);
      change_.added.push_back(file);
    }
    change_.added.insert(change_.added.end(), parcel_.later_files.begin(),
                         parcel_.later_files.end());
    return std::move(change_);
  }

 private:
  Result<> fill(const std::vector<Part>& parts) {
    for (const auto& [id, text] : parcel_.fills) {
      if (const Field* const field = head_.table().schema.find(id)) {
        formats::Buffer cell;
        formats::CellPacker().pack(cell, field->column, text);
        constants_[id] = cell.text();
      }
    }
    Result<> done;
    for (auto part = parts.begin(); part != parts.end() && done && !constants_.empty(); ++part) {
      const Result<Deleted> deleted = read_deleted(head_, *part);
      done = deleted ? rewrite(*part, *deleted) : fail(deleted.error());
    }
    return done;
  }

  Result<> remove_rows(std::vector<Part> parts) {
    Fields key;
    for (const int id : parcel_.removals.key) {
      const Field* const field = head_.table().schema.find(id);
      if (field == nullptr) {
        return fail(Head::lost(head_.session(), head_.name(), "has lost a column of its key"));
      }
      key.push_back(*field);
    }
    std::ranges::transform(parcel_.earlier_files, std::back_inserter(parts),
                           [](const FileRef& file) { return Part{.data = file}; });
    const KeyIndex index(head_, std::move(key));
    index.keep_only(parts);
    for (const Part& part : parts) {
      const auto matches = index.search(*part.data, parcel_.removals.digests);
      if (Result<> done = matches ? remove_from(part, *matches) : fail(matches.error()); !done) {
        return done;
      }
    }
    return require_all_removed();
  }

  /// With no key, a row that is not found would stay for ever, beside its successor.
  [[nodiscard]] Result<> require_all_removed() const {
    const bool by_key = parcel_.removals.counts.front() == Removals::every_row;
    if (by_key || !head_.session().has_every_row || std::ranges::max(left_to_remove_) == 0) {
      return {};
    }
    return fail(
        table_error(head_.name(),
                    "lacks a row that the source has changed: with no key, a row is known by all "
                    "its values, and a change of columns may have altered those",
                    {copy_again, "If the table is meant to lack rows, set `snapshot: false`."}));
  }

  Result<> remove_from(const Part& part, const std::vector<KeyIndex::Match>& matches) {
    Result<Deleted> deleted = matches.empty() ? Deleted() : read_deleted(head_, part);
    if (!deleted) {
      return fail(deleted.error());
    }
    bool changed = false;
    for (const auto& [key, position] : matches) {
      if (!(*deleted)[position] && left_to_remove_[key] > 0) {
        --left_to_remove_[key];
        (*deleted)[position] = changed = true;
      }
    }
    if (!changed) {
      return {};
    }
    if (std::ranges::all_of(*deleted, std::identity())) {
      drop(part);
      return {};
    }
    if (parcel_.copies_on_write) {
      return rewrite(part, *deleted);
    }
    drop_own_deletes(part);
    return write_deleted(head_, *part.data, *deleted, written_);
  }

  Result<> rewrite(const Part& part, const Deleted& deleted) {
    drop(part);
    Rewriter rewriter(head_, *part.data, constants_);
    const Result<> copied = rewriter.add(*part.data, deleted);
    return copied ? rewriter.finish(written_) : copied;
  }

  void drop(const Part& part) {
    if (std::erase(change_.added, part.data) == 0) {
      change_.removed.push_back(part.data);
    }
    drop_own_deletes(part);
  }

  void drop_own_deletes(const Part& part) {
    std::ranges::copy(part.own_deletes(), std::back_inserter(change_.removed));
  }

  const Head& head_;
  const Parcel& parcel_;
  Change change_;
  std::vector<std::uint32_t> left_to_remove_;
  std::map<int, std::string> constants_;
  Files written_;
};

}  // namespace

Result<Change> unpack(const Head& head, const Parcel& parcel) {
  return Unpacker(head, parcel).run();
}

}  // namespace sinkd::iceberg
