#include <numeric>

#include "connectors/iceberg/delivery/staging.hpp"
#include "connectors/iceberg/delivery/tally.hpp"
#include "connectors/iceberg/format/packed.hpp"

namespace sinkd::iceberg {
namespace {

using formats::Buffer;
using formats::Cells;
using formats::Misfit;
using formats::Outcome;

/// With no key, a row is known by all its values.
std::vector<std::size_t> identifying_columns(const Table& table) {
  std::vector<std::size_t> all(table.columns.size());
  std::iota(all.begin(), all.end(), 0);  // NOLINT(*-use-ranges): not in g++ 12
  return table.key.empty() ? all : table.key;
}

/// Copied rows go straight to their files, as long as no change has come. All else is tallied.
class Upserter final : public Staging {
 public:
  Upserter(const Layout& layout, Folder folder, Spool& spool)
      : layout_(layout),
        folder_(std::move(folder)),
        spool_(spool),
        key_(identifying_columns(*layout.source)),
        in_key_(layout.fields.size()),
        digester_(layout.fields, key_) {
    std::ranges::for_each(key_, [&](std::size_t index) { in_key_[index] = true; });
    start_afresh();
  }

  void add(const Batch& batch, std::span<const Row> rows, Written& written) override {
    for (const Row& row : rows) {
      if (Outcome refusal = add(batch, row)) {
        refusal->row = static_cast<std::size_t>(&row - batch.rows.data());
        written.refusals.push_back(std::move(*refusal));
      } else {
        ++written.messages;
        written.bytes += row.after == Row::no_cells ? old_row_.size() : new_row_.size();
      }
    }
  }

  [[nodiscard]] Weight weight() const override {
    return {.bytes_in_memory = copied_->bytes_in_memory() + changed_->bytes_in_memory(),
            .partitions = copied_->partitions() + changed_->partitions(),
            .keys = tally_->keys()};
  }

  Result<> unload(std::size_t of_all, Call& call) override {
    const Result<> unloaded = copied_->unload(of_all, call);
    return unloaded ? changed_->unload(of_all, call) : unloaded;
  }

  Result<> seal(Parcel& parcel, Call& call) override {
    folder_.discard(truncated_files_, call);
    parcel.truncates = parcel.truncates || truncates_;
    parcel.removals = tally_->take_removals();
    std::ranges::transform(key_, std::back_inserter(parcel.removals.key),
                           [&](std::size_t index) { return layout_.fields[index].id; });
    Result<Files> earlier = copied_->finish(call);
    Result<Files> later = earlier ? changed_->finish(call) : earlier;
    if (!later) {
      return fail(later.error());
    }
    parcel.earlier_files = std::move(*earlier);
    parcel.later_files = std::move(*later);
    return {};
  }

 private:
  struct Fault {
    Misfit misfit = Misfit::none;
    std::size_t column = 0;
  };

  void start_afresh() {
    tally_.emplace(!layout_.source->key.empty());
    copied_.emplace(layout_, folder_, spool_);
    changed_.emplace(layout_, folder_, spool_,
                     [this](std::uint32_t row) { return tally_->stays(row); });
  }

  Outcome add(const Batch& batch, const Row& row) {
    old_row_.clear();
    if (row.op == Op::truncate) {
      std::ranges::transform(copied_->written(), std::back_inserter(truncated_files_), &File::path);
      truncates_ = true;
      start_afresh();
      return std::nullopt;
    }
    const Cells before = row.before == Row::no_cells ? Cells() : batch.before(row);
    const Cells after = row.after == Row::no_cells ? Cells() : batch.after(row);
    const Fault in_new = after.empty() ? Fault() : pack(new_row_, batch, after, before, false);
    const Fault in_old = before.empty() ? Fault() : pack(old_row_, batch, before, after, true);
    // An old key that cannot be stored is in no row of the table, so it does no harm.
    if (in_new.misfit != Misfit::none || in_old.misfit == Misfit::absent) {
      const Fault& fault = in_new.misfit != Misfit::none ? in_new : in_old;
      return refusal_of(fault.misfit, layout_.source->columns[fault.column].name);
    }
    if (!before.empty() && in_old.misfit == Misfit::none) {
      tally_->remove(digester_.of(old_row_.text()));
    }
    if (row.op == Op::read && tally_->keys() == 0 && !layout_.copies_may_collide) {
      copied_->add(new_row_.text());
    } else if (!after.empty()) {
      tally_->add(digester_.of(new_row_.text()));
      changed_->add(new_row_.text());
    }
    return std::nullopt;
  }

  /// A value that is absent on one side of an update is that of the other.
  Fault pack(Buffer& out, const Batch& batch, Cells cells, Cells other, bool only_key) {
    out.clear();
    out.append(bytes_of(Length()));
    for (std::size_t index = 0; index < cells.size(); ++index) {
      Cell cell = cells[index] == Cell::absent() && !other.empty() ? other[index] : cells[index];
      cell = only_key && !in_key_[index] ? Cell::null() : cell;
      Misfit misfit = cell == Cell::absent() ? Misfit::absent : Misfit::none;
      if (cell.has_value()) {
        misfit = packer_.pack(out, layout_.fields[index].column, batch.text(cell));
      } else {
        out.append(bytes_of(Mark::null));
      }
      if (misfit != Misfit::none) {
        return {.misfit = misfit, .column = index};
      }
    }
    out.overwrite(0, bytes_of(static_cast<Length>(out.size() - sizeof(Length))));
    return {};
  }

  const Layout& layout_;
  Folder folder_;
  Spool& spool_;
  std::vector<std::size_t> key_;
  std::vector<bool> in_key_;
  Digester digester_;
  formats::CellPacker packer_;
  Buffer old_row_;  ///< Only its key.
  Buffer new_row_;

  bool truncates_ = false;
  std::vector<std::string> truncated_files_;
  std::optional<Tally> tally_;
  std::optional<Piles> copied_;
  std::optional<Piles> changed_;
};

}  // namespace

std::unique_ptr<Staging> make_upserter(const Layout& layout, const Folder& folder, Spool& spool) {
  return std::make_unique<Upserter>(layout, folder, spool);
}

}  // namespace sinkd::iceberg
