#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "connectors/file/encoding.hpp"
#include "connectors/file/fingerprint.hpp"
#include "connectors/file/gzip_reader.hpp"
#include "connectors/file/listing.hpp"
#include "connectors/file/posix.hpp"
#include "connectors/file/watcher.hpp"

namespace sinkd::file {

/// One inode: its name, its descriptor and what it holds. Offsets count uncompressed bytes.
///
/// An empty optional means "cannot tell just now": the call was stopped, or the file is moving,
/// being rewritten or in `trouble`. A later scan tries again.
class LogFile {
 public:
  enum class Change : std::uint8_t {
    none,
    grew,
    renewed,  ///< It has its first bytes, or no longer those that it had.
  };

  LogFile(Name name, const Status& status, Instant now);

  [[nodiscard]] const Name& name() const { return name_; }
  /// The last scan saw it under that name.
  [[nodiscard]] bool listed() const { return listed_; }
  [[nodiscard]] bool live() const { return listed_ && name_.live(); }
  void rename(Name name, Instant now);
  void unlist(Instant now);

  [[nodiscard]] const Status& status() const { return status_; }
  [[nodiscard]] Encoding encoding() const { return encoding_; }
  [[nodiscard]] bool compressed() const { return encoding_ == Encoding::gzip; }
  /// Since it was last written to, or rotated.
  [[nodiscard]] Instant quiet_since() const { return quiet_since_; }
  /// As of the last refresh, or for an archive the last survey. Empty if it cannot be read.
  [[nodiscard]] const Fingerprint& content() const {
    return encoding_ == Encoding::plain ? stored_ : unpacked_;
  }
  [[nodiscard]] std::uint64_t length() const { return content().length; }

  /// Catches up with the disk.
  Change refresh(Instant now, Watcher& watcher);
  /// Makes the next refresh look at the bytes even if the size and the time are the same.
  void suspect() { examined_ = false; }
  [[nodiscard]] bool examined() const { return examined_; }
  /// It is not held, and its name leads elsewhere.
  [[nodiscard]] bool misplaced() const { return misplaced_; }
  [[nodiscard]] const Watcher::Watch& watch() const { return watch_; }

  /// An archive has no content until it has been read through.
  [[nodiscard]] bool needs_survey() const { return compressed() && !surveyed_; }
  /// False if it has to be called again. An archive that is still being written stays as it was.
  bool survey(Instant now, Call& call);
  /// Takes the result of an earlier survey on trust.
  void assume(const Fingerprint& content);

  /// Fills the buffer with bytes of `content`.
  bool read(std::uint64_t offset, std::span<char> buffer, Call& call);
  /// Whether it starts with those bytes.
  std::optional<bool> holds(const Fingerprint& bytes, Call& call);
  /// The fingerprint of its first `length` bytes. Of an archive, only of all.
  std::optional<Fingerprint> fingerprint(std::uint64_t length);
  /// Frees the memory that reading an archive takes.
  void rest();

  [[nodiscard]] bool held() const { return static_cast<bool>(descriptor_); }
  /// Keeps it open, unless descriptors are scarce.
  bool hold();
  void let_go() { descriptor_ = {}; }

  [[nodiscard]] std::optional<Error> trouble() const;
  /// Tools create a file before they set its owner, so a refusal counts only once it has lasted.
  [[nodiscard]] bool newly_refused(Instant now) const;
  [[nodiscard]] bool damaged() const { return damage_ != Damage::none; }

 private:
  enum class Damage : std::uint8_t { none, cut_short, corrupt, utf16 };
  class Access;

  bool open();
  void note_failure(int error);
  Change examine();
  std::optional<Encoding> sniff();
  bool sample_up_to(Fingerprint& fingerprint, std::uint64_t length);
  std::optional<Excerpt> read_sample(std::uint64_t end, std::span<char> buffer);
  std::optional<std::size_t> read_stored(std::uint64_t offset, std::span<char> buffer);
  std::optional<std::size_t> read_unpacked(std::uint64_t offset, std::span<char> buffer,
                                           Call& call);
  std::optional<std::size_t> checked(OrErrno<std::size_t> count, std::uint64_t offset);
  std::optional<bool> still_has(const Fingerprint& fingerprint);
  bool intact();
  void conclude_survey(Damage damage);

  Name name_;
  Status status_;
  Descriptor descriptor_;
  Watcher::Watch watch_;
  Instant quiet_since_;
  Instant refusable_since_;
  Fingerprint stored_;     ///< Of the bytes on disk.
  Fingerprint unpacked_;   ///< Of an archive's content.
  Fingerprint surveying_;  ///< As far as the survey has come.
  std::unique_ptr<GzipReader> gzip_;
  std::uint64_t failed_offset_ = 0;
  int open_error_ = 0;
  int read_error_ = 0;
  Encoding encoding_ = Encoding::plain;
  Damage damage_ = Damage::none;
  bool listed_ = true;
  bool examined_ = false;
  bool surveyed_ = false;
  bool misplaced_ = false;
};

}  // namespace sinkd::file
