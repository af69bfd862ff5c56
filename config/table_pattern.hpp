#pragma once

#include <string>
#include <string_view>

namespace sinkd::config {

/// Names tables as `SCHEMA.TABLE`, or as `TABLE` in a usual schema. Letter case counts. A part
/// in double quotes is taken as it stands, dots and stars included, with `""` for a quote.
class TablePattern {
 public:
  static TablePattern exact(std::string_view text, std::string_view schema = "public") {
    return {text, false, {.text = std::string(schema)}};
  }
  /// `*` stands for any text within a part, and `?` for one character.
  static TablePattern glob(std::string_view text, std::string_view schema = "public") {
    return {text, true, {.text = std::string(schema)}};
  }

  /// A glob that narrows a selection: with no schema, it holds in all.
  static TablePattern filter(std::string_view text) {
    return {text, true, {.text = "*", .wild = true}};
  }

  [[nodiscard]] bool matches(std::string_view schema, std::string_view table) const;
  [[nodiscard]] bool names_a_table() const { return !table_.wild; }
  /// It can match only one table.
  [[nodiscard]] bool literal() const { return !schema_.wild && !table_.wild; }
  [[nodiscard]] bool complete() const { return !schema_.text.empty() && !table_.text.empty(); }
  /// With its schema, and without quotes.
  [[nodiscard]] std::string text() const { return schema_.text + '.' + table_.text; }

 private:
  struct Part {
    std::string text;
    bool wild = false;

    [[nodiscard]] bool matches(std::string_view name) const;
  };

  TablePattern(std::string_view text, bool globbing, Part usual_schema);
  /// Removes the part from the start of `text`, up to a dot or, if it is the `last`, to the end.
  static Part take_part(std::string_view& text, bool globbing, bool last);

  Part schema_;
  Part table_;
};

}  // namespace sinkd::config
