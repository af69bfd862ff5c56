#pragma once

#include "connectors/formats/parquet/packed_rows.hpp"
#include "connectors/formats/parquet/parquet.hpp"
#include "connectors/formats/readback/form.hpp"

namespace sinkd::formats {

/// A table in Parquet files.
class PackedForm final : public FlatForm {
 public:
  using FlatForm::FlatForm;

  /// One for each of `columns`, as files hold it. A field that has a constant is not compared.
  void store_as(NumberedColumns stored);
  [[nodiscard]] const NumberedColumns& stored() const { return stored_; }

  std::span<const Kept> render(const Batch& batch, const Row& row) override;
  [[nodiscard]] std::string show(std::size_t field, std::string_view bytes) const override;
  /// `row` is packed, with the columns of `stored`.
  void read(Register& found, std::size_t index, std::string_view row, const Place& place);

 private:
  [[nodiscard]] std::string_view text_in(std::string_view bytes) const override;
  [[nodiscard]] std::optional<std::int64_t> microseconds_in(std::string_view bytes) const override;

  NumberedColumns stored_;
  std::vector<std::string> placeholders_;
  CellPacker packer_;
  Rendering rendering_;
  std::vector<Kept> values_;
};

}  // namespace sinkd::formats
