#pragma once

#include "connectors/formats/coding.hpp"
#include "connectors/formats/readback/messages.hpp"

namespace sinkd::formats {

/// A table's rows in messages. Its fields are those of the value, then those of the message's key.
class RowForm final : public TableForm {
 public:
  /// The parser must outlive it.
  RowForm(const Channel& channel, const Channel::Sender& sender, const Parser& parser);

  std::span<const Kept> render(const Batch& batch, const Row& row) override;
  [[nodiscard]] std::string show(std::size_t field, std::string_view bytes) const override;

  /// What `take_row` and `take_key` have found.
  [[nodiscard]] std::span<const Kept> values() const { return values_; }
  void take_row(const Members& row);
  /// False unless it has each of the key's columns.
  bool take_key(const Members& key);

  [[nodiscard]] bool has_key() const { return values_.size() > row_names.size(); }
  [[nodiscard]] bool has_text_key() const { return has_key() && fields_.back().is_text; }

  std::size_t index;
  std::vector<std::string> row_names;  ///< As members have them.
  std::vector<std::string> key_names;

 private:
  struct Field {
    std::size_t column = 0;
    bool is_text = false;  ///< It is the source's own text.
    Coding coding;
    bool is_decimal = false;  ///< As a string, in which a change of scale shows.
    std::optional<std::string> placeholder;
    std::string source_room;  ///< For Parser::plain, one for each thread.
    std::string found_room;
  };

  void add_field(const Table& table, std::size_t column, const Options& options, Part part);
  std::string_view plain(const Field& field, std::string_view bytes, std::string& room) const;
  void take(std::size_t at, Kept value);

  const Parser& parser_;
  std::vector<Field> fields_;
  Rendering rendering_;
  std::vector<Kept> values_;
};

}  // namespace sinkd::formats
