#pragma once

#include "connectors/formats/readback/form.hpp"

namespace sinkd::formats {

/// A table in CSV files.
class CsvForm final : public FlatForm {
 public:
  CsvForm(TableRef table, bool has_changes, std::string_view node, bool escapes_formulas)
      : FlatForm(std::move(table), has_changes, node), escapes_formulas_(escapes_formulas) {}

  /// The size of the first record, with its line end; 0 if that is not whole.
  static std::size_t first_record_size(std::string_view text);

  std::span<const Kept> render(const Batch& batch, const Row& row) override;
  [[nodiscard]] std::string show(std::size_t /*field*/, std::string_view bytes) const override {
    return std::string(bytes);
  }

  // Each takes a record without its line end.
  void read_header(std::string_view record);
  /// False if it does not fit the header.
  bool read(Register& found, std::size_t index, std::string_view record, const Place& place);

 private:
  [[nodiscard]] std::string_view text_in(std::string_view bytes) const override;
  void split(std::string_view record);
  void write(Buffer& out, std::string_view text, bool may_be_formula) const;

  bool escapes_formulas_;
  Rendering rendering_;

  std::size_t width_ = 0;
  std::vector<std::size_t> places_;  ///< Of each column in a record; its width if it has none.
  std::vector<Kept> fields_;
  std::string unquoted_;
  std::vector<Kept> values_;
};

}  // namespace sinkd::formats
