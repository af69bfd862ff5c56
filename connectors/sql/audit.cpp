#include "connectors/sql/audit.hpp"

#include <deque>

#include "connectors/formats/readback/form.hpp"
#include "connectors/formats/stand_ins.hpp"
#include "connectors/sql/likeness.hpp"

namespace sinkd::sql {
namespace {

using formats::Rendering;

/// As text, in a list or in JSON; or as bytes.
bool is_placeholder(std::string_view text) {
  using formats::unavailable;
  static const std::string in_hex =
      fmt::format("\\x{:02x}", fmt::join(std::as_bytes(std::span(unavailable)), ""));
  return (text.size() <= unavailable.size() + 2 && text.contains(unavailable)) || text == in_hex;
}

class TargetForm final : public formats::FlatForm {
 public:
  using FlatForm::FlatForm;

  /// For each of `columns` in turn. Where the target lacks it, it is NULL there if `is_compared`.
  void link(const Column* column, bool is_same_system, bool is_compared) {
    const Column& source = columns()[links_.size()];
    Link& link = links_.emplace_back(Link{.is_compared = is_compared});
    if (column != nullptr) {
      link.cell = wanted.size();
      link.likeness = formats::holds_lines(table()) && source.type == Type::text
                          ? Likeness::log_text
                          : likeness_of(source, *column, is_same_system);
      wanted.push_back(*column);
    }
  }

  std::span<const Kept> render(const Batch& batch, const Row& row) override {
    const Cell* const cells = batch.after(row).data();
    return expected_.make(holding.fields.size(), [&](std::size_t field, formats::Buffer& out) {
      return links_[field].is_compared ? alike(out, batch, cells[field], field) : Kept::null();
    });
  }

  [[nodiscard]] std::string show(std::size_t /*field*/, std::string_view bytes) const override {
    return std::string(bytes);
  }

  void read(Register& found, std::size_t index, const Batch& batch) {
    for (std::size_t first = 0; first < batch.cells.size(); first += wanted.size()) {
      const auto value_of = [&](std::size_t field, formats::Buffer& out) {
        const std::optional<std::size_t>& place = links_[field].cell;
        const Cell cell = place ? batch.cells[first + *place] : Cell::null();
        return has_changes() && cell.has_value() && is_placeholder(batch.text(cell))
                   ? Kept{.state = Kept::State::unchanged}
                   : alike(out, batch, cell, field);
      };
      add(found, index, found_.make(links_.size(), value_of), {});
    }
  }

  TableName target;
  std::vector<Column> wanted;  ///< Of the target's.
  Names left_out;              ///< Of the source's.

 private:
  struct Link {
    std::optional<std::size_t> cell;
    Likeness likeness = Likeness::exact;
    bool is_compared = true;
  };

  Kept alike(formats::Buffer& out, const Batch& batch, Cell cell, std::size_t field) const {
    if (!cell.has_value()) {
      return Kept::null();
    }
    if (links_[field].likeness == Likeness::exact) {
      return Kept::of(batch.text(cell));
    }
    write_alike(out, batch.text(cell), links_[field].likeness);
    return Rendering::written();
  }

  std::vector<Link> links_;
  Rendering expected_;
  Rendering found_;
};

class TablesAudit final : public formats::FormAudit {
 public:
  TablesAudit(Writing settings, std::string system, std::string node,
              std::unique_ptr<TargetReader> reader)
      : settings_(std::move(settings)),
        system_(std::move(system)),
        node_(std::move(node)),
        reader_(std::move(reader)) {}

  Result<std::vector<Holding>> open(const Tables& tables, const Progress& defined,
                                    Call& call) override {
    std::map<TableName, int> sources;
    for (const TableRef& table : tables) {
      ++sources[settings_.target_of(*table)];
    }
    for (const TableRef& table : tables) {
      TargetForm& form = forms_.emplace_back(table, settings_.marks_operations(), node_);
      form.target = settings_.target_of(*table);
      form.holding.is_ordered = !settings_.marks_operations();
      form.holding.is_mingled = sources[form.target] > 1;
      const auto columns = reader_->columns_of(form.target, call);
      if (!columns) {
        return fail(columns.error());
      }
      link_columns(form, columns->value_or(std::vector<Column>()), defined);
      adopt(form);
      call.moved("looking at the tables");
    }
    return holdings();
  }

  Result<> scan(Register& found, Call& call) override {
    for (std::size_t index = 0; index < forms_.size(); ++index) {
      TargetForm& form = forms_[index];
      describe_limits(form, found, index);
      const auto take = [&](const Batch& batch) { form.read(found, index, batch); };
      if (found.wants(index) && !form.wanted.empty()) {
        if (Result<> read = reader_->read(form.target, form.wanted, take, call); !read) {
          return read;
        }
      }
    }
    return {};
  }

 private:
  /// A target gains a column only with the first row that has it.
  void link_columns(TargetForm& form, const std::vector<Column>& columns,
                    const Progress& defined) const {
    for (const Column& source : form.columns()) {
      const Column* const target = formats::column_named(columns, source.name, &Column::name);
      const bool is_compared = target != nullptr || columns.empty() ||
                               reader_->has_delivered(form.table(), source.name, defined);
      form.link(target, form.table().system == system_, is_compared);
      if (!is_compared) {
        form.left_out.push_back(source.name);
      }
    }
  }

  void describe_limits(const TargetForm& form, Register& found, std::size_t index) const {
    if (form.wanted.empty()) {
      found.remark(index, fmt::format("there is no table {} with its columns", form.target.full()));
    }
    for (const std::string& column : form.left_out) {
      found.remark(index, formats::column_not_compared(column));
    }
    if (settings_.if_not_empty == IfNotEmpty::append ||
        settings_.if_not_empty == IfNotEmpty::upsert) {
      found.may_exceed(index, formats::was_not_empty);
    }
  }

  Writing settings_;
  std::string system_;
  std::string node_;
  std::unique_ptr<TargetReader> reader_;
  std::deque<TargetForm> forms_;
};

}  // namespace

std::unique_ptr<Audit> make_audit(Writing settings, std::string system, std::string node,
                                  std::unique_ptr<TargetReader> reader) {
  return std::make_unique<TablesAudit>(std::move(settings), std::move(system), std::move(node),
                                       std::move(reader));
}

}  // namespace sinkd::sql
