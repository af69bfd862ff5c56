#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "connectors/iceberg/format/manifest.hpp"

struct evp_md_ctx_st;

namespace sinkd::iceberg {

/// Stands for a key, and stays the same when its columns are widened. That of one whole number is
/// exact and sorts as that does; any other is half of a SHA-256, so that no one can make two
/// collide.
using Digest = std::array<std::uint32_t, 4>;

class Digester {
 public:
  /// `key` indexes `fields`, which are those of the rows to come.
  Digester(Fields fields, std::vector<std::size_t> key);

  /// Of a packed row, with its length.
  Digest of(std::string_view row);

 private:
  Fields fields_;
  std::vector<std::size_t> key_;
  std::vector<std::string_view> cells_;
  std::string bytes_;
  std::shared_ptr<evp_md_ctx_st> hasher_;
};

/// The least and the greatest digest that the file can hold, if its bounds tell.
std::optional<std::pair<Digest, Digest>> digest_range(const File& data, const Fields& key);

}  // namespace sinkd::iceberg
