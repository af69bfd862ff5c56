#include "connectors/file/gzip_reader.hpp"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <new>

namespace sinkd::file {
namespace {

constexpr std::size_t input_step = std::size_t{32} * 1024;
constexpr std::size_t output_step = std::size_t{128} * 1024;
constexpr int gzip_only = MAX_WBITS + 16;

}  // namespace

GzipReader::GzipReader() : stream_(std::make_unique<z_stream>()), input_(input_step, '\0') {
  if (inflateInit2(stream_.get(), gzip_only) != Z_OK) {
    throw std::bad_alloc();
  }
}

GzipReader::~GzipReader() {
  inflateEnd(stream_.get());
}

OrErrno<std::size_t> GzipReader::read(const Descriptor& file, std::uint64_t offset,
                                      std::span<char> buffer, Call& call) {
  if (offset < output_start_) {
    rewind();
  }
  discard_before(offset);
  while (output_start_ + output_.size() < offset + buffer.size()) {
    if (call.stopped()) {
      return std::unexpected(ECANCELED);
    }
    const auto more = inflate_more(file);
    if (!more) {
      return std::unexpected(more.error());
    }
    discard_before(offset);
    if (!*more) {
      break;
    }
    call.moved("decompressing a file");
  }
  return output_.copy(buffer.data(), buffer.size());
}

void GzipReader::rewind() {
  inflateReset(stream_.get());
  stream_->avail_in = 0;
  state_ = State::inside;
  consumed_ = 0;
  output_.clear();
  output_start_ = 0;
}

void GzipReader::discard_before(std::uint64_t offset) {
  const std::size_t count = std::min<std::uint64_t>(offset - output_start_, output_.size());
  output_.erase(0, count);
  output_start_ += count;
}

OrErrno<bool> GzipReader::inflate_more(const Descriptor& file) {
  if (stream_->avail_in == 0) {
    const auto count = file.read(consumed_, input_);
    if (!count) {
      return std::unexpected(count.error());
    }
    consumed_ += *count;
    stream_->next_in = reinterpret_cast<Bytef*>(input_.data());
    stream_->avail_in = static_cast<uInt>(*count);
  }
  // As for gzip itself, padding after the last member is no damage.
  if (state_ == State::between && stream_->avail_in > 0 && *stream_->next_in != 0) {
    inflateReset(stream_.get());
    state_ = State::inside;
  }
  if (state_ != State::inside) {
    return false;
  }
  const std::size_t kept = output_.size();
  output_.resize(kept + output_step);
  stream_->next_out = reinterpret_cast<Bytef*>(&output_[kept]);
  stream_->avail_out = output_step;
  const int outcome = inflate(stream_.get(), Z_NO_FLUSH);
  output_.resize(output_.size() - stream_->avail_out);
  if (outcome == Z_STREAM_END) {
    state_ = State::between;
  } else if (outcome != Z_OK && outcome != Z_BUF_ERROR) {
    state_ = State::corrupt;
  }
  return outcome != Z_BUF_ERROR;
}

}  // namespace sinkd::file
