#include "connectors/iceberg/table/digest.hpp"

#include <openssl/evp.h>

#include <algorithm>

#include "connectors/iceberg/format/packed.hpp"

namespace sinkd::iceberg {
namespace {

bool is_whole_number(const Column& column) {
  return !column.array && (column.type == Type::int32 || column.type == Type::int64);
}

/// From the four or eight bytes of a number.
Digest exact_digest(std::string_view bytes) {
  const std::int64_t number = bytes.size() == sizeof(std::int32_t) ? value_at<std::int32_t>(bytes)
                                                                   : value_at<std::int64_t>(bytes);
  const std::uint64_t rank = static_cast<std::uint64_t>(number) ^ (std::uint64_t{1} << 63);
  return {0, 0, static_cast<std::uint32_t>(rank >> 32), static_cast<std::uint32_t>(rank)};
}

template <typename Narrow, typename Wide>
void append_as(std::string& out, std::string_view cell) {
  while (!cell.empty()) {
    const bool has_value = value_at<Mark>(cell) == Mark::value;
    out += cell.front();
    cell.remove_prefix(sizeof(Mark));
    if (has_value) {
      out += bytes_of(static_cast<Wide>(value_at<Narrow>(cell)));
      cell.remove_prefix(sizeof(Narrow));
    }
  }
}

void append_widened(std::string& out, std::string_view cell, Type type) {
  if (type == Type::int32) {
    append_as<std::int32_t, std::int64_t>(out, cell);
  } else if (type == Type::float32) {
    append_as<float, double>(out, cell);
  } else {
    out += cell;
  }
}

}  // namespace

Digester::Digester(Fields fields, std::vector<std::size_t> key)
    : fields_(std::move(fields)),
      key_(std::move(key)),
      cells_(key_.empty() ? 0 : std::ranges::max(key_) + 1),
      hasher_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  EVP_DigestInit_ex2(hasher_.get(), EVP_sha256(), nullptr);
}

Digest Digester::of(std::string_view row) {
  std::string_view rest = cells_of(row);
  for (std::size_t index = 0; index < cells_.size(); ++index) {
    cells_[index] = take_cell(rest, fields_[index].column);
  }
  if (key_.size() == 1 && is_whole_number(fields_[key_.front()].column) &&
      cells_.back().size() > sizeof(Mark)) {
    return exact_digest(cells_.back().substr(sizeof(Mark)));
  }
  bytes_.clear();
  for (const std::size_t index : key_) {
    append_widened(bytes_, cells_[index], fields_[index].column.type);
  }
  std::array<unsigned char, EVP_MAX_MD_SIZE> hash{};
  EVP_DigestInit_ex2(hasher_.get(), nullptr, nullptr);
  EVP_DigestUpdate(hasher_.get(), bytes_.data(), bytes_.size());
  EVP_DigestFinal_ex(hasher_.get(), hash.data(), nullptr);
  auto digest = value_at<Digest>(bytes_of(hash));
  digest.front() |= 1;  // Never that of a number.
  return digest;
}

std::optional<std::pair<Digest, Digest>> digest_range(const File& data, const Fields& key) {
  const auto bounds = key.size() == 1 && is_whole_number(key.front().column)
                          ? data.metrics.bounds_of(key.front().id)
                          : std::nullopt;
  const auto is_number = [](const std::string& bytes) {
    return bytes.size() == sizeof(std::int32_t) || bytes.size() == sizeof(std::int64_t);
  };
  if (!bounds || !is_number(bounds->lower) || !is_number(bounds->upper)) {
    return std::nullopt;
  }
  return std::pair(exact_digest(bounds->lower), exact_digest(bounds->upper));
}

}  // namespace sinkd::iceberg
