#include "connectors/file/log_file.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>

#include "connectors/file/options.hpp"
#include "core/model/text.hpp"

namespace sinkd::file {
namespace {

using Sample = std::array<char, Fingerprint::sample_size>;

constexpr Duration refusal_grace = std::chrono::seconds(1);
constexpr std::size_t survey_step = std::size_t{128} * 1024;

Instant instant_of(FileTime time, Instant now) {
  return now - std::max(std::chrono::system_clock::now() - time, std::chrono::nanoseconds::zero());
}

}  // namespace

/// Has the file open for one operation, and leaves it open if descriptors are plentiful.
class LogFile::Access {
 public:
  explicit Access(LogFile& file) : file_(&file), opened_(!file.held() && file.open()) {}
  Access(const Access&) = delete;
  Access& operator=(const Access&) = delete;
  ~Access() {
    if (opened_ && file_->descriptor_.scarce()) {
      file_->let_go();
    }
  }
  explicit operator bool() const { return file_->held(); }

 private:
  LogFile* file_;
  bool opened_;
};

LogFile::LogFile(Name name, const Status& status, Instant now)
    : name_(std::move(name)),
      status_(status),
      quiet_since_(instant_of(status.changed, now)),
      refusable_since_(quiet_since_) {}

void LogFile::rename(Name name, Instant now) {
  if (live() && name.path != name_.path) {
    quiet_since_ = now;
  }
  name_ = std::move(name);
  listed_ = true;
  misplaced_ = false;
}

void LogFile::unlist(Instant now) {
  if (live()) {
    quiet_since_ = now;
  }
  listed_ = false;
}

bool LogFile::open() {
  auto descriptor = Descriptor::open(name_.path);
  const auto status = descriptor ? descriptor->status() : std::unexpected(descriptor.error());
  if (!status || !status->same_file(status_)) {
    note_failure(status ? ENOENT : status.error());
    return false;
  }
  descriptor_ = std::move(*descriptor);
  open_error_ = 0;
  return true;
}

void LogFile::note_failure(int error) {
  misplaced_ = is_absence(error);
  open_error_ = misplaced_ ? 0 : error;
  examined_ = false;
}

bool LogFile::hold() {
  static_cast<void>(Access(*this));
  return held();
}

LogFile::Change LogFile::refresh(Instant now, Watcher& watcher) {
  const auto status = held() ? descriptor_.status() : status_of(name_.path);
  if (!status || (!held() && !status->same_file(status_))) {
    note_failure(status ? ENOENT : status.error());
    let_go();
    return Change::none;
  }
  if (status->size != status_.size || status->modified != status_.modified) {
    quiet_since_ = now;
    examined_ = false;
  }
  status_ = *status;
  if (examined_) {
    return Change::none;
  }
  const Access access(*this);
  if (!access) {
    return Change::none;
  }
  if (!watch_ && !compressed()) {
    watch_ = watcher.watch_file(descriptor_);
    status_ = descriptor_.status().value_or(status_);  // It may have grown before the watch began.
  }
  return examine();
}

LogFile::Change LogFile::examine() {
  const auto encoding = stored_.length < telling_bytes ? sniff() : encoding_;
  Fingerprint grown = stored_;
  const bool whole = sample_up_to(grown, status_.size);
  // Tested last, so that it vouches for the samples just taken too.
  const auto continued = still_has(stored_);
  if (!encoding || !continued) {
    return Change::none;
  }
  if (*continued && stored_.length > 0 && encoding == encoding_) {
    examined_ = whole;
    if (!whole || grown.length == stored_.length) {
      return Change::none;
    }
    stored_ = std::move(grown);
    surveyed_ = false;
    return Change::grew;
  }
  const bool was_empty = stored_.length == 0;
  stored_ = unpacked_ = surveying_ = {};
  gzip_.reset();
  damage_ = Damage::none;
  surveyed_ = false;
  encoding_ = sniff().value_or(Encoding::plain);
  examined_ = sample_up_to(stored_, status_.size) && still_has(stored_).value_or(false);
  if (!examined_) {
    stored_ = {};
  }
  return was_empty && stored_.length == 0 ? Change::none : Change::renewed;
}

std::optional<Encoding> LogFile::sniff() {
  std::array<char, telling_bytes> start{};
  const auto count = read_stored(0, start);
  return count ? std::optional(encoding_of({start.data(), *count})) : std::nullopt;
}

bool LogFile::sample_up_to(Fingerprint& fingerprint, std::uint64_t length) {
  Sample buffer{};
  while (fingerprint.length < length) {
    const std::uint64_t end = std::min(length, std::max(fingerprint.next_rung(), buffer.size()));
    const auto sample = read_sample(end, buffer);
    if (!sample || sample->end() < end) {
      return false;
    }
    fingerprint.extend(*sample, end);
  }
  return true;
}

std::optional<Excerpt> LogFile::read_sample(std::uint64_t end, std::span<char> buffer) {
  const std::uint64_t start = Fingerprint::sample_start(end);
  const auto count = read_stored(start, buffer.first(end - start));
  if (!count) {
    return std::nullopt;
  }
  return Excerpt{.start = start, .bytes = {buffer.data(), *count}};
}

std::optional<bool> LogFile::still_has(const Fingerprint& fingerprint) {
  Sample buffer{};
  if (fingerprint.length > buffer.size()) {
    const auto sample = read_sample(buffer.size(), buffer);
    if (!sample) {
      return std::nullopt;
    }
    Fingerprint head;
    head.extend(*sample, sample->end());
    if (!head.agrees_with(fingerprint)) {
      return false;
    }
  }
  const auto sample = read_sample(fingerprint.length, buffer);
  return sample ? std::optional(fingerprint.ends_in(*sample)) : std::nullopt;
}

/// Called after a read, it shows that no truncation came before or during that read.
bool LogFile::intact() {
  const bool same = still_has(stored_).value_or(false);
  examined_ &= same;
  return same;
}

std::optional<std::size_t> LogFile::read_stored(std::uint64_t offset, std::span<char> buffer) {
  return checked(descriptor_.read(offset, buffer), offset);
}

std::optional<std::size_t> LogFile::read_unpacked(std::uint64_t offset, std::span<char> buffer,
                                                  Call& call) {
  if (!gzip_) {
    gzip_ = std::make_unique<GzipReader>();
  }
  return checked(gzip_->read(descriptor_, offset, buffer, call), offset);
}

std::optional<std::size_t> LogFile::checked(OrErrno<std::size_t> count, std::uint64_t offset) {
  if (count) {
    read_error_ = offset == failed_offset_ ? 0 : read_error_;
    return *count;
  }
  if (count.error() != ECANCELED) {
    read_error_ = count.error();
    failed_offset_ = offset;
  }
  return std::nullopt;
}

bool LogFile::read(std::uint64_t offset, std::span<char> buffer, Call& call) {
  const Access access(*this);
  if (!access) {
    return false;
  }
  const auto count =
      compressed() ? read_unpacked(offset, buffer, call) : read_stored(offset, buffer);
  return count && intact() && count == buffer.size();
}

std::optional<bool> LogFile::holds(const Fingerprint& bytes, Call& call) {
  if (bytes.length > length() || !bytes.agrees_with(content())) {
    return false;
  }
  if (bytes.length == length()) {
    return bytes.tail == content().tail;
  }
  Sample buffer{};
  const std::uint64_t start = Fingerprint::sample_start(bytes.length);
  const std::span sample = std::span(buffer).first(bytes.length - start);
  if (!read(start, sample, call)) {
    return std::nullopt;
  }
  rest();
  return bytes.ends_in({.start = start, .bytes = {sample.data(), sample.size()}});
}

std::optional<Fingerprint> LogFile::fingerprint(std::uint64_t length) {
  if (compressed() || length == stored_.length) {
    return content();
  }
  const Access access(*this);
  Fingerprint start;
  return access && sample_up_to(start, length) && intact() ? std::optional(start) : std::nullopt;
}

void LogFile::rest() {
  gzip_.reset();
}

bool LogFile::survey(Instant now, Call& call) {
  const Access access(*this);
  if (!access) {
    return false;
  }
  std::string buffer(survey_step, '\0');
  for (std::size_t filled = buffer.size(); filled == buffer.size();) {
    const std::uint64_t start = Fingerprint::sample_start(surveying_.length);
    const auto count = read_unpacked(start, buffer, call);
    if (!count) {
      return false;
    }
    filled = *count;
    const Excerpt excerpt{.start = start, .bytes = {buffer.data(), filled}};
    if (start == 0 && encoding_of(excerpt.bytes) == Encoding::utf16) {
      conclude_survey(Damage::utf16);
      return true;
    }
    surveying_.extend(excerpt, excerpt.end());
  }
  if (gzip_->state() != GzipReader::State::inside) {
    conclude_survey(gzip_->state() == GzipReader::State::corrupt ? Damage::corrupt : Damage::none);
  } else if (now - quiet_since_ >= settle_time) {
    conclude_survey(Damage::cut_short);
  }
  return true;
}

void LogFile::conclude_survey(Damage damage) {
  // What came before a cut is sound, but a failed checksum casts doubt on every byte.
  if (damage == Damage::none || damage == Damage::cut_short) {
    unpacked_ = surveying_;
  }
  damage_ = damage;
  surveyed_ = true;
  rest();
}

void LogFile::assume(const Fingerprint& content) {
  surveying_ = content;
  conclude_survey(Damage::none);
}

bool LogFile::newly_refused(Instant now) const {
  return open_error_ != 0 && now - refusable_since_ < refusal_grace;
}

std::optional<Error> LogFile::trouble() const {
  if (open_error_ != 0 || read_error_ != 0) {
    return cannot_read(name_.path, open_error_ != 0 ? open_error_ : read_error_);
  }
  if (encoding_ == Encoding::utf16 || damage_ == Damage::utf16) {
    return unsupported(name_.path, Encoding::utf16);
  }
  if (is_foreign_archive(encoding_)) {
    return unsupported(name_.path, encoding_);
  }
  if (damaged()) {
    return Error{.system = "file",
                 .cause = fmt::format("cannot read {}: its gzip data is {}", printable(name_.path),
                                      damage_ == Damage::corrupt ? "corrupt" : "cut short"),
                 .hints = {"Replace it with a sound copy, remove it, or add it to `exclude`."},
                 .recovery = Recovery::needs_operator};
  }
  return std::nullopt;
}

}  // namespace sinkd::file
