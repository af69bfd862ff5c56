#include "connectors/postgres/load/spool.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "connectors/postgres/order.hpp"

namespace sinkd::postgres {
namespace {

/// So that a read returns now and then.
constexpr std::size_t most_bytes_a_turn = 8 << 20;

}  // namespace

void Spool::Close::operator()(std::FILE* file) const {
  std::ignore = std::fclose(file);
}

Spool::Spool(Session& view, const Listing& table, CopiedRows rows, std::filesystem::path folder)
    : rows_(std::move(rows)),
      preparation_(search_path_statement(rows_.shape())),
      query_(unordered_query(table, rows_.shape())),
      stream_(view, table),
      folder_(std::move(folder)) {}

Result<> Spool::start(Call& call) {
  std::string path = folder_ / "spool.XXXXXX";
  const int descriptor = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) {
    return disk_error("make");
  }
  ::unlink(path.c_str());
  file_.reset(::fdopen(descriptor, "w+"));
  return file_ ? stream_.start(preparation_, query_, call) : disk_error("open");
}

Result<Halt> Spool::read(Batch& batch, const Want& want, Session& control, Call& call) {
  if (!filled()) {
    return fill(control, call);
  }
  const Result<> handed = hand_over(batch, want);
  rows_.label(batch);
  batch.provisional = rows_.tracked().record.cursor.stage != Cursor::Stage::done;
  return handed ? Result<Halt>(Halt::more) : fail(handed.error());
}

Result<Halt> Spool::fill(Session& control, Call& call) {
  for (std::size_t bytes = 0; bytes < most_bytes_a_turn;) {
    const Result<Chunk> chunk = stream_.next(call);
    if (!chunk) {
      return fail(chunk.error());
    }
    if (filled()) {
      // This flushes, too.
      return std::fseek(file_.get(), 0, SEEK_SET) == 0 ? Result<Halt>(Halt::more)
                                                       : disk_error("write");
    }
    if (!*chunk) {
      const Result<> excused = stream_.excuse_silence(control, call);
      return excused ? Result<Halt>(Halt::quiet) : fail(excused.error());
    }
    const std::size_t size = chunk->bytes().size();
    if (std::fwrite(&size, sizeof size, 1, file_.get()) != 1 ||
        std::fwrite(chunk->bytes().data(), size, 1, file_.get()) != 1) {
      return disk_error("write");
    }
    bytes += size;
    ++lines_;
  }
  return Halt::more;
}

Result<> Spool::hand_over(Batch& batch, const Want& want) {
  const Cursor& cursor = rows_.tracked().record.cursor;
  while (cursor.rows < lines_ && !is_full(batch, want)) {
    std::size_t size = 0;
    const bool sized = std::fread(&size, sizeof size, 1, file_.get()) == 1;
    line_.resize(size);
    if (!sized || std::fread(line_.data(), size, 1, file_.get()) != 1) {
      return disk_error("read");
    }
    const Result<std::size_t> first_cell = rows_.decode(line_, 0, batch);
    if (!first_cell) {
      return fail(first_cell.error());
    }
    rows_.add(*first_cell, cursor.rows + 1 == lines_, batch);
  }
  if (cursor.rows == lines_) {
    rows_.finish();
  }
  return {};
}

std::unexpected<Error> Spool::disk_error(std::string_view verb) const {
  const std::string reason = std::generic_category().message(errno);
  return fail({.system = "sinkd",
               .cause = fmt::format("cannot {} the spool file of the query '{}' in {}: {}", verb,
                                    rows_.tracked().record.name, folder_.string(), reason),
               .hints = {"That folder needs room for the whole result. With a `key`, a query "
                         "needs none."}});
}

}  // namespace sinkd::postgres
