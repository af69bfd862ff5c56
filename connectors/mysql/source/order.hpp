#pragma once

#include "connectors/mysql/client/session.hpp"
#include "connectors/mysql/source/bookmark.hpp"
#include "connectors/mysql/values/declaration.hpp"

namespace sinkd::mysql {

/// The order in which a table is copied: by a unique key, or else by a hash.
class Order {
 public:
  enum class Basis : std::uint8_t {
    index,   ///< A unique index.
    claim,   ///< Columns that the user says are unique. Text is compared by its bytes.
    values,  ///< No key.
  };

  Order() = default;
  Order(const std::vector<Declaration>& columns, const std::vector<std::size_t>& places,
        Basis basis, bool is_mariadb);

  [[nodiscard]] const std::string& digest() const { return digest_; }
  /// The digest then changes with this text too.
  void depend_on(const std::string& text) { digest_ = sql::sha256(digest_ + text).substr(0, 16); }
  [[nodiscard]] Basis basis() const { return basis_; }
  [[nodiscard]] bool is_hashed() const { return is_hashed_; }
  /// Only the server knows how these keys compare.
  [[nodiscard]] bool needs_server() const { return !is_hashed_ && !is_whole_numbers_; }
  [[nodiscard]] bool uses(std::size_t column) const;

  /// The rest of a SELECT after its columns. A hash comes as one more column, and the rows with the
  /// cursor's own hash come again.
  [[nodiscard]] std::string rest_of_query(const std::string& from, const Cursor& cursor) const;
  /// Of a row that query gave. False if it has a NULL.
  bool read_key(Tuple row, Names& key) const;

  // For a row of the binlog:
  [[nodiscard]] std::string hash_of(Tuple row) const;
  [[nodiscard]] bool is_at_most(Tuple row, const Names& last) const;
  [[nodiscard]] std::string at_most_sql(Tuple row, const Names& last) const;

 private:
  struct Part {
    std::size_t place = 0;
    Declaration column;
  };

  /// Elsewhere than in JSON, MySQL cuts the text of a long double short.
  [[nodiscard]] bool hashes_as_json(const Declaration& column) const;
  [[nodiscard]] bool by_bytes(const Declaration& column) const;
  [[nodiscard]] std::string value_sql(const Declaration& column, std::string_view value) const;
  [[nodiscard]] std::string after_sql(const Names& left, const Names& last) const;

  std::vector<Part> parts_;
  Basis basis_ = Basis::values;
  bool is_mariadb_ = false;
  bool is_hashed_ = true;
  bool is_whole_numbers_ = false;
  std::string digest_;
};

/// What to select for a column's exact value.
std::string exact_sql(const Declaration& column);

}  // namespace sinkd::mysql
