#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "connectors/file/posix.hpp"
#include "core/model/call.hpp"

struct z_stream_s;  // NOLINT(readability-identifier-naming): zlib's

namespace sinkd::file {

/// Reads a gzip file by uncompressed offsets. Going back before the last read starts it over.
class GzipReader {
 public:
  enum class State : std::uint8_t {
    inside,   ///< In the middle of a member.
    between,  ///< After a whole member. Another may follow.
    corrupt,
  };

  GzipReader();
  GzipReader(const GzipReader&) = delete;
  GzipReader& operator=(const GzipReader&) = delete;
  ~GzipReader();

  /// Fills the buffer, unless the data ends first. A stop gives ECANCELED, and loses no work.
  OrErrno<std::size_t> read(const Descriptor& file, std::uint64_t offset, std::span<char> buffer,
                            Call& call);
  [[nodiscard]] State state() const { return state_; }

 private:
  void rewind();
  void discard_before(std::uint64_t offset);
  /// False once there is no more to be had.
  OrErrno<bool> inflate_more(const Descriptor& file);

  std::unique_ptr<z_stream_s> stream_;
  State state_ = State::inside;
  std::uint64_t consumed_ = 0;  ///< Of the compressed bytes.
  std::string input_;
  std::string output_;
  std::uint64_t output_start_ = 0;
};

}  // namespace sinkd::file
