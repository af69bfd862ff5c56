#include "connectors/sql/tape.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include "core/model/nameless_file.hpp"

namespace sinkd::sql {
namespace {

constexpr std::size_t most_bytes_in_memory = 1 << 20;

}  // namespace

void Tape::Close::operator()(std::FILE* file) const {
  std::ignore = std::fclose(file);
}

Tape Tape::for_query(std::filesystem::path folder, std::string_view name) {
  return {std::move(folder), fmt::format("the query '{}'", name),
          "That folder needs room for the whole result. With a `key`, a query needs none."};
}

Result<> Tape::append(std::initializer_list<std::string_view> pieces) {
  std::size_t count = 0;
  for (const std::string_view piece : pieces) {
    count += piece.size();
  }
  newest_.append(reinterpret_cast<const char*>(&count), sizeof count);
  for (const std::string_view piece : pieces) {
    newest_ += piece;
  }
  return newest_.size() > most_bytes_in_memory ? store() : Result<>();
}

Result<> Tape::store() {
  if (!file_) {
    const int descriptor = open_nameless_file(folder_);
    if (descriptor < 0) {
      return disk_error("make");
    }
    file_.reset(::fdopen(descriptor, "w+"));
  }
  if (!file_ || ::fseeko(file_.get(), static_cast<off_t>(stored_), SEEK_SET) != 0 ||
      std::fwrite(newest_.data(), newest_.size(), 1, file_.get()) != 1 ||
      std::fseek(file_.get(), 0, SEEK_SET) != 0) {
    return disk_error("write");
  }
  stored_ += newest_.size();
  newest_.clear();
  return {};
}

void Tape::cut(std::uint64_t size) {
  stored_ = std::min(stored_, size);
  newest_.resize(size - stored_);
}

void Tape::clear() {
  cut(0);
  read_ = 0;
  if (file_) {
    file_.reset();
    newest_.shrink_to_fit();
    std::string().swap(taken_);
  }
}

Result<std::string_view> Tape::next() {
  std::size_t count = 0;
  const Result<std::string_view> head = take(sizeof count);
  if (!head) {
    return head;
  }
  std::memcpy(&count, head->data(), sizeof count);
  return take(count);
}

Result<std::string_view> Tape::take(std::size_t count) {
  const std::uint64_t start = std::exchange(read_, read_ + count);
  if (start >= stored_) {
    return std::string_view(newest_).substr(start - stored_, count);
  }
  taken_.resize(count);
  if (std::fread(taken_.data(), 1, count, file_.get()) != count) {
    return disk_error("read");
  }
  return taken_;
}

std::unexpected<Error> Tape::disk_error(std::string_view verb) const {
  const std::string reason = std::generic_category().message(errno);
  return fail({.system = "sinkd",
               .cause = fmt::format("cannot {} the spool file of {} in {}: {}", verb, subject_,
                                    folder_.string(), reason),
               .hints = {std::string(hint_)}});
}

}  // namespace sinkd::sql
