#include "connectors/directory/staging.hpp"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "connectors/directory/errors.hpp"
#include "connectors/formats/flat_rows.hpp"
#include "connectors/formats/parquet/packed_rows.hpp"
#include "connectors/formats/parquet/parquet.hpp"

namespace sinkd::directory {
namespace {

using formats::FileFormat;

constexpr auto staged_prefix = "staged-";
constexpr std::size_t chunk_rows = 1024;
constexpr std::size_t chunk_bytes = 64 << 10;
constexpr std::size_t most_unwritten_of_one = 512 << 10;
constexpr std::size_t most_unwritten_of_all = 4 << 20;
constexpr std::size_t most_encoders = 128;
/// Only a load that cannot commit as it goes gets this far. Parquet's footer grows with the file.
constexpr std::uint64_t largest_file = 1 << 30;

}  // namespace

Staging::~Staging() {
  for (const Draft& draft : drafts_) {
    std::ignore = remove_file(path_of(draft));
  }
}

Result<Written> Staging::write(const Batch& batch) {
  Written written;
  formats::Records records;
  for (std::span<const Row> rows = batch.rows; !rows.empty(); records.clear()) {
    const TableRef& table = batch.tables[rows.front().table];
    const auto encoder = encoder_for(*table);
    if (!encoder) {
      return fail(encoder.error());
    }
    rows = rows.subspan(
        (*encoder)->encode(batch, formats::first_run(rows, chunk_rows), chunk_bytes, records));
    if (const Result<> added = add(table, records); !added) {
      return fail(added.error());
    }
    written.messages += records.list.size();
    for (const formats::Record& record : records.list) {
      written.bytes += record.value.size + options_.line_end().size();
    }
    std::ranges::move(records.refusals, std::back_inserter(written.refusals));
  }
  return written;
}

Result<formats::Encoder*> Staging::encoder_for(const Table& table) {
  if (const auto known = encoders_.find(table.full_name()); known != encoders_.end()) {
    return known->second.get();
  }
  auto encoder = formats::make_file_encoder(options_, table);
  if (!encoder) {
    return fail(encoder.error());
  }
  if (encoders_.size() == most_encoders) {
    encoders_.clear();
  }
  return (encoders_[table.full_name()] = std::move(*encoder)).get();
}

void Staging::begin_file(const TableRef& table) {
  Draft& draft = drafts_.emplace_back(table, room_.new_name(staged_prefix),
                                      formats::file_header(options_, *table));
  unwritten_bytes_ += draft.unwritten.size();
  growing_[table->full_name()] = &draft;
}

Result<> Staging::add(const TableRef& table, const formats::Records& records) {
  if (records.list.empty()) {
    return {};
  }
  Draft* const& growing = growing_[table->full_name()];
  if (growing == nullptr || growing->written >= largest_file) {
    begin_file(table);
  }
  std::string& bytes = growing->unwritten;
  const std::string_view line_end = options_.line_end();
  unwritten_bytes_ -= bytes.size();
  for (const formats::Record& record : records.list) {
    bytes.append(records.bytes[record.value]).append(line_end);
  }
  unwritten_bytes_ += bytes.size();
  if (unwritten_bytes_ >= most_unwritten_of_all) {
    return flush_all();
  }
  return bytes.size() >= most_unwritten_of_one ? flush(*growing) : Result<>();
}

Result<> Staging::flush_all() {
  for (Draft& draft : drafts_) {
    if (Result<> flushed = draft.unwritten.empty() ? Result<>() : flush(draft); !flushed) {
      return flushed;
    }
  }
  return {};
}

Result<> Staging::flush(Draft& draft) {
  const auto open = std::exchange(draft.exists, true) ? File::to_append : File::create;
  const Result<File> file = open(path_of(draft));
  const std::string bytes = std::exchange(draft.unwritten, {});
  unwritten_bytes_ -= bytes.size();
  draft.written += bytes.size();
  Result<> appended = file ? file->append(bytes) : fail(file.error());
  // Packed rows are read back and removed, and so need never reach the disk.
  if (appended && options_.format != FileFormat::parquet) {
    file->start_sync();
  }
  return appended;
}

Result<std::vector<StagedFile>> Staging::finish(Call& call) {
  std::vector<StagedFile> files;
  for (Draft& draft : drafts_) {
    if (call.stopped()) {
      return fail(passing_error("stopped while writing files"));
    }
    if (const Result<> finished = finish(draft, call); !finished) {
      return fail(finished.error());
    }
    files.push_back({.table = draft.table, .name = draft.name});
    call.moved("writing files");
  }
  return files;
}

Result<> Staging::finish(Draft& draft, Call& call) {
  if (Result<> flushed = flush(draft); !flushed) {
    return flushed;
  }
  if (options_.format == FileFormat::parquet) {
    return convert_to_parquet(draft, call);
  }
  const Result<File> file = File::to_append(path_of(draft));
  return file ? file->sync() : fail(file.error());
}

Result<> Staging::convert_to_parquet(Draft& draft, Call& call) {
  const auto parquet = formats::load_parquet();
  const Result<File> packed = parquet ? File::to_read(path_of(draft)) : fail(parquet.error());
  const Result<> unlinked = packed ? remove_file(path_of(draft)) : fail(packed.error());
  const Result<File> file = unlinked ? File::create(path_of(draft)) : fail(unlinked.error());
  if (!file) {
    return fail(file.error());
  }
  const auto read = [&](std::uint64_t offset, std::size_t size) -> Result<std::string> {
    call.moved("writing Parquet");
    file->start_sync();
    return call.stopped() ? fail(passing_error("stopped while writing Parquet"))
                          : packed->read(offset, size);
  };
  const formats::FlatShape shape(*draft.table, options_.has_changes);
  const Result<> written = (*parquet)->write(
      formats::parquet_columns(shape.columns), {.size = draft.written, .read = read},
      [&](std::string_view bytes) { return file->append(bytes); });
  return written ? file->sync() : written;
}

void Staging::hand_over() {
  growing_.clear();
  drafts_.clear();
}

}  // namespace sinkd::directory
