#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

#include "core/model/error.hpp"

namespace sinkd::sql {

/// Records that are all written, and then read in order. What does not fit in a little memory goes
/// to a file that has no name.
class Tape {
 public:
  /// `subject` and `hint` are for an error: "the query 'q'", and why the folder needs room.
  Tape(std::filesystem::path folder, std::string subject, std::string_view hint)
      : folder_(std::move(folder)), subject_(std::move(subject)), hint_(hint) {}
  static Tape for_query(std::filesystem::path folder, std::string_view name);

  /// One record, of these pieces.
  Result<> append(std::initializer_list<std::string_view> pieces);
  [[nodiscard]] std::uint64_t size() const { return stored_ + newest_.size(); }
  /// Forgets all that came after it had this size.
  void cut(std::uint64_t size);
  void clear();

  [[nodiscard]] bool ended() const { return read_ == size(); }
  /// It holds until the next call.
  Result<std::string_view> next();

 private:
  struct Close {
    void operator()(std::FILE* file) const;
  };

  Result<> store();
  Result<std::string_view> take(std::size_t count);
  [[nodiscard]] std::unexpected<Error> disk_error(std::string_view verb) const;

  std::filesystem::path folder_;
  std::string subject_;
  std::string_view hint_;  ///< A literal.
  std::unique_ptr<std::FILE, Close> file_;
  std::uint64_t stored_ = 0;  ///< In the file, which holds whole records, each after its size.
  std::string newest_;
  std::uint64_t read_ = 0;
  std::string taken_;
};

}  // namespace sinkd::sql
