#pragma once

#include "connectors/formats/coding.hpp"

namespace sinkd::formats {

inline Schema required(std::string field, Kind kind) {
  return {.kind = kind, .field = std::move(field)};
}

inline Schema optional(std::string field, Kind kind) {
  return {.kind = kind, .optional = true, .field = std::move(field)};
}

/// Writes the fields of one struct, each by its place in the schema.
class Layout {
 public:
  Layout(const Schema& schema, const Syntax& syntax)
      : syntax_(syntax), labels_(labels_of(schema, syntax)), before_values_(labels_) {
    for (std::size_t field = 0; field < labels_.size(); ++field) {
      before_values_[field] += schema.parts[field].optional ? syntax.marks.present : "";
    }
  }

  void begin(Buffer& out, std::size_t field) const { out.append(before_values_[field]); }
  void null(Buffer& out, std::size_t field) const {
    out.append(labels_[field]);
    out.append(syntax_.marks.null);
  }
  void put(Buffer& out, std::size_t field, std::string_view text) const {
    begin(out, field);
    syntax_.text(out, text);
  }
  void put(Buffer& out, std::size_t field, std::int64_t number) const {
    begin(out, field);
    syntax_.integer(out, number);
  }
  void close(Buffer& out) const { out.append(syntax_.marks.close_struct); }

 private:
  const Syntax& syntax_;
  std::vector<std::string> labels_;
  std::vector<std::string> before_values_;
};

}  // namespace sinkd::formats
