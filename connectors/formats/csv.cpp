#include "connectors/formats/csv.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "connectors/formats/stand_ins.hpp"
#include "connectors/formats/unicode.hpp"

namespace sinkd::formats {
namespace {

struct Survey {
  bool has_marks = false;
  bool is_ascii = true;
};

/// With no branch, so that the compiler can take many bytes at a step.
Survey survey(std::string_view text) {
  unsigned char marks = 0;
  unsigned char bits = 0;
  for (const char letter : text) {
    marks |= static_cast<int>(letter == ',') | static_cast<int>(letter == '"') |
             static_cast<int>(letter == '\r') | static_cast<int>(letter == '\n');
    bits |= letter;
  }
  return {.has_marks = marks != 0, .is_ascii = bits < 0x80};
}

void write_field(Buffer& out, std::string_view text, bool escape_formulas) {
  const Survey found = survey(text);
  if (!found.is_ascii && !is_utf8(text)) {
    write_field(out, repaired(text), escape_formulas);
    return;
  }
  const bool formula = escape_formulas && looks_like_formula(text);
  // Bare, an empty text would be NULL, and `\.` the end of the data to PostgreSQL's COPY.
  if (!found.has_marks && !formula && !text.empty() && text != "\\.") {
    out.append(text);
    return;
  }
  out.append(formula ? "\"'" : "\"");
  for (std::size_t quote = text.find('"'); quote < text.size(); quote = text.find('"')) {
    out.append(text.substr(0, quote + 1));
    out.append('"');
    text.remove_prefix(quote + 1);
  }
  out.append(text);
  out.append('"');
}

void separate(Buffer& out, std::size_t index) {
  if (index > 0) {
    out.append(',');
  }
}

class CsvRows final : public FlatEncoder {
 public:
  CsvRows(KeyWriter key, FlatShape shape, bool escape_formulas)
      : FlatEncoder(std::move(key), std::move(shape)), escape_formulas_(escape_formulas) {}

 private:
  Misfit write_value(Buffer& out, std::size_t index, std::string_view text) override {
    separate(out, index);
    write_field(out, text, escape_formulas_ && !is_number(column(index)));
    return Misfit::none;
  }
  void write_null(Buffer& out, std::size_t index) override { separate(out, index); }
  Misfit write_placeholder(Buffer& out, std::size_t index) override {
    return write_value(out, index, unavailable);
  }

  bool escape_formulas_;
};

}  // namespace

bool is_number(const Column& column) {
  using enum Type;
  return std::ranges::count(std::array{int16, int32, int64, float32, float64, decimal},
                            column.type) > 0;
}

bool looks_like_formula(std::string_view text) {
  return !text.empty() && std::string_view("=+-@\t\r\n").contains(text.front());
}

std::string csv_header(const FlatShape& shape, bool escape_formulas) {
  Buffer out;
  for (std::size_t index = 0; index < shape.columns.size(); ++index) {
    separate(out, index);
    write_field(out, shape.columns[index].name, escape_formulas);
  }
  return std::string(out.text());
}

std::unique_ptr<Encoder> make_csv_encoder(KeyWriter key, FlatShape shape, bool escape_formulas) {
  return std::make_unique<CsvRows>(std::move(key), std::move(shape), escape_formulas);
}

}  // namespace sinkd::formats
