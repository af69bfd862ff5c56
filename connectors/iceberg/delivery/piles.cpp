#include "connectors/iceberg/delivery/piles.hpp"

#include <algorithm>

#include "connectors/iceberg/format/packed.hpp"

namespace sinkd::iceberg {

Piles::Piles(const Layout& layout, Folder folder, Spool& spool, Filter filter)
    : layout_(layout),
      folder_(std::move(folder)),
      spool_(spool),
      filter_(std::move(filter)),
      partition_(layout.spec.fields.size()) {
  for (const PartitionField& part : layout.spec.fields) {
    const auto field = std::ranges::find(layout.fields, part.source_id, &Field::id);
    partition_columns_.push_back(static_cast<std::size_t>(field - layout.fields.begin()));
    if (field != layout.fields.end()) {
      cells_.resize(std::max(cells_.size(), partition_columns_.back() + 1));
    }
  }
}

void Piles::add(std::string_view row) {
  Pile& pile = pile_for(row);
  pile.fresh += row;
  bytes_in_memory_ += row.size();
  if (filter_) {
    pile.serials.push_back(next_serial_++);
  }
}

/// A file is opened for half of all rows and closed below a quarter, so four are open at most.
Result<> Piles::unload(std::size_t of_all, Call& call) {
  Result<> done;
  for (auto it = piles_.begin(); it != piles_.end() && done; ++it) {
    auto& [partition, pile] = *it;
    const std::size_t bytes = pile.fresh.size();
    if (!pile.writer && !filter_ && bytes > of_all / 2) {
      pile.writer = writer_for(partition);
    }
    if (pile.writer) {
      done = drain(pile, call);
      pile.fresh.clear();
    } else if (const auto extent = bytes > 0 ? spool_.put(pile.fresh) : std::nullopt) {
      pile.spooled.push_back(*extent);
      std::string().swap(pile.fresh);
    }
    if (done && pile.writer && bytes < of_all / 4) {
      done = std::exchange(pile.writer, nullptr)->finish(written_, call);
      pile.fresh.shrink_to_fit();
    }
    bytes_in_memory_ -= bytes - pile.fresh.size();
  }
  return done;
}

Result<Files> Piles::finish(Call& call) {
  for (; !piles_.empty(); piles_.erase(piles_.begin())) {
    auto& [partition, pile] = *piles_.begin();
    pile.writer = pile.writer ? std::move(pile.writer) : writer_for(partition);
    Result<> done = drain(pile, call);
    done = done ? pile.writer->finish(written_, call) : done;
    if (!done) {
      return fail(done.error());
    }
  }
  latest_ = piles_.end();
  return std::move(written_);
}

/// A column that the source does not fill is null.
Piles::Pile& Piles::pile_for(std::string_view row) {
  std::string_view rest = cells_of(row);
  for (std::size_t index = 0; index < cells_.size(); ++index) {
    cells_[index] = take_cell(rest, layout_.fields[index].column);
  }
  for (std::size_t part = 0; part < partition_.size(); ++part) {
    if (const std::size_t index = partition_columns_[part]; index < cells_.size()) {
      const Column& type = layout_.fields[index].column;
      partition_[part] =
          layout_.spec.fields[part].transform.apply(scalar_in(cells_[index], type), type);
    }
  }
  if (latest_ == piles_.end() || latest_->first != partition_) {
    latest_ = piles_.try_emplace(partition_).first;
  }
  return latest_->second;
}

std::unique_ptr<FileWriter> Piles::writer_for(const Partition& partition) const {
  return std::make_unique<FileWriter>(folder_, layout_.fields,
                                      File{.spec_id = layout_.spec.id, .partition = partition});
}

Result<> Piles::drain(Pile& pile, Call& call) const {
  auto serial = pile.serials.begin();
  std::string wanted;
  const auto write = [&](std::string_view rows) {
    for (wanted.clear(); filter_ && !rows.empty(); ++serial) {
      const std::string_view row = take_row(rows);
      wanted += filter_(*serial) ? row : std::string_view();
    }
    return pile.writer->append(filter_ ? wanted : rows, call);
  };
  for (const Spool::Extent& extent : std::exchange(pile.spooled, {})) {
    const Result<std::string> rows = spool_.get(extent);
    if (Result<> written = rows ? write(*rows) : fail(rows.error()); !written) {
      return written;
    }
  }
  return write(pile.fresh);
}

}  // namespace sinkd::iceberg
