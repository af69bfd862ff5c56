#pragma once

#include <xxhash.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "connectors/formats/buffer.hpp"
#include "connectors/formats/encoder.hpp"
#include "core/model/audit.hpp"

namespace sinkd::formats {

/// How a destination keeps one table: an Audit's `render` and `show`, for that table alone.
class TableForm {
 public:
  virtual ~TableForm() = default;

  virtual std::span<const Kept> render(const Batch& batch, const Row& row) = 0;
  [[nodiscard]] virtual std::string show(std::size_t field, std::string_view bytes) const = 0;

  Holding holding;
};

/// An Audit whose `open` makes a form for each table.
class FormAudit : public Audit {
 public:
  std::span<const Kept> render(std::size_t table, const Batch& batch, const Row& row) final {
    return forms_[table]->render(batch, row);
  }
  [[nodiscard]] std::string show(std::size_t table, std::size_t field,
                                 std::string_view bytes) const final {
    return forms_[table]->show(field, bytes);
  }

 protected:
  /// For the next table. The form must outlive this.
  void adopt(TableForm& form) { forms_.push_back(&form); }
  [[nodiscard]] std::vector<Holding> holdings() const;

 private:
  std::vector<TableForm*> forms_;
};

/// Values that are written one after another into a buffer, which may move meanwhile.
class Rendering {
 public:
  /// `write(field, out)` says what it has made of each field, in order.
  std::span<const Kept> make(std::size_t fields, const auto& write) {
    out_.clear();
    values_.resize(fields);
    ends_.resize(fields);
    for (std::size_t field = 0; field < fields; ++field) {
      values_[field] = write(field, out_);
      ends_[field] = out_.size();
    }
    for (std::size_t field = 0, start = 0; field < fields; start = ends_[field++]) {
      if (values_[field].bytes.data() == nullptr) {
        values_[field].bytes = out_.text().substr(start, ends_[field] - start);
      }
    }
    return values_;
  }

  /// For a value that is in the buffer.
  static Kept written() { return {.state = Kept::State::value}; }

 private:
  Buffer out_;
  std::vector<Kept> values_;
  std::vector<std::size_t> ends_;
};

/// A line is compared by these, which are its table's first columns. Its other columns tell when it
/// was read, or come from settings that may be edited.
inline Holding holding_of_lines() {
  return {.fields = {"message", "path", "offset"}, .key = {1, 2}};
}

/// For Held::stamp.
template <typename Values>
std::uint64_t stamp_of(const Values& values) {
  return XXH3_64bits(values.data(), std::span(values).size_bytes());
}

/// Adds a record of the `append` envelope, whose `_op` is `letter`. False if that is no operation.
bool add_change(Register& found, std::size_t table, const Holding& holding, Held record,
                std::string_view letter);

/// The rows of a file or a table that has a column for each of the source's.
class FlatForm : public TableForm {
 public:
  /// Where a row is. A table's rows have no order and no time.
  struct Place {
    std::uint64_t order = 0;
    WallTime written_at;
  };

  /// `has_changes`: its rows are events, with `_op`. `node` must outlive it.
  FlatForm(TableRef table, bool has_changes, std::string_view node);

  [[nodiscard]] const Table& table() const { return *table_; }
  /// To be read: the fields, then `_op`, or for lines `host` and `timestamp`.
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] bool has_changes() const { return has_changes_; }

 protected:
  /// `values` has one for each of the columns.
  void add(Register& found, std::size_t index, std::span<const Kept> values,
           const Place& place) const;
  [[nodiscard]] virtual std::optional<std::int64_t> microseconds_in(std::string_view bytes) const;

 private:
  [[nodiscard]] virtual std::string_view text_in(std::string_view bytes) const { return bytes; }

  TableRef table_;
  bool has_changes_;
  std::string_view node_;
  std::vector<Column> columns_;
};

/// The one of that name, else in any letter case, else null.
template <typename Item>
const Item* column_named(const std::vector<Item>& columns, std::string_view name,
                         const auto& name_of) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  const auto is_alike = [&](std::string_view it) {
    return std::ranges::equal(it, name, {}, lower, lower);
  };
  auto found = std::ranges::find(columns, name, name_of);
  found = found != columns.end() ? found : std::ranges::find_if(columns, is_alike, name_of);
  return found != columns.end() ? &*found : nullptr;
}

inline std::string column_not_compared(std::string_view column) {
  return std::string("the column '").append(column) +
         "' was not compared: the destination does not have it yet";
}

inline constexpr auto was_not_empty = "they may have been there before, given `if_not_empty`";
inline constexpr auto of_other_hosts = "the destination has them from other hosts";
inline constexpr auto of_other_jobs = "the destination has them from other jobs or tables";

}  // namespace sinkd::formats
