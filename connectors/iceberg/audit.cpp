#include "connectors/iceberg/audit.hpp"

#include <fmt/core.h>

#include <deque>

#include "connectors/formats/readback/packed_form.hpp"
#include "connectors/iceberg/delivery/memory.hpp"
#include "connectors/iceberg/format/packed.hpp"
#include "connectors/iceberg/table/rows.hpp"

namespace sinkd::iceberg {
namespace {

class IcebergAudit final : public formats::FormAudit {
 public:
  IcebergAudit(Settings settings, const JobContext& job)
      : settings_(std::move(settings)), session_(settings_.connection, job) {}

  Result<std::vector<Holding>> open(const Tables& tables, const Progress& defined,
                                    Call& call) override {
    for (const TableRef& table : tables) {
      Post& post = posts_.emplace_back(
          formats::PackedForm(table, settings_.marks_operations(), session_.job.node),
          settings_.placement_of(*table).table);
      const auto memory = Memory::recall(defined, table->full_name());
      const auto head = memory ? Head::find(session_, post.name, call) : fail(memory.error());
      if (!head) {
        return fail(head.error());
      }
      post.form.holding.is_ordered = !settings_.marks_operations();
      link_fields(post, *head ? (*head)->table().schema : Schema(), memory->value_or(Memory()));
      adopt(post.form);
      call.moved("looking at the tables");
    }
    return holdings();
  }

  Result<> scan(Register& found, Call& call) override {
    for (std::size_t index = 0; index < posts_.size(); ++index) {
      if (Result<> read = found.wants(index) ? scan(index, found, call) : Result<>(); !read) {
        return read;
      }
    }
    return {};
  }

 private:
  /// One of the source's tables.
  struct Post {
    formats::PackedForm form;
    Identifier name;
    std::vector<std::string> left_out;  ///< Of its columns.
  };

  /// A table gains a column, or follows its new name, only with the first row that has it. One
  /// that someone has dropped since is read as null.
  static void link_fields(Post& post, const Schema& schema, const Memory& memory) {
    Fields fields;
    for (const Column& column : post.form.columns()) {
      const auto link = std::ranges::find_if(
          memory.links, [&](const Memory::Link& it) { return it.name == column.name && !it.gone; });
      const bool is_linked = link != memory.links.end();
      const Field* field = is_linked ? schema.find(link->field_id) : nullptr;
      field = field != nullptr
                  ? field
                  : formats::column_named(schema.fields, column.name,
                                          [](const Field& it) { return it.column.name; });
      fields.push_back(field != nullptr ? *field : Field{.column = usual_type(column), .id = 0});
      if (field == nullptr && !is_linked && !schema.fields.empty()) {
        fields.back().constant = bytes_of(Mark::null);
        post.left_out.push_back(column.name);
      }
    }
    post.form.store_as(std::move(fields));
  }

  Result<> scan(std::size_t index, Register& found, Call& call) {
    Post& post = posts_[index];
    const auto head = Head::find(session_, post.name, call);
    if (head && !*head) {
      found.remark(index, fmt::format("there is no table '{}'", post.name.text()));
      return {};
    }
    const Result<Contents> contents = head ? contents_of(**head) : fail(head.error());
    if (!contents) {
      return fail(contents.error());
    }
    for (const std::string& column : post.left_out) {
      found.remark(index, formats::column_not_compared(column));
    }
    if (settings_.if_not_empty == IfNotEmpty::append) {
      found.may_exceed(index, formats::was_not_empty);
    }
    for (const Part& part : contents->parts) {
      if (Result<> read = scan(**head, part, index, found); !read) {
        // Maintenance may have taken the file away.
        read.error().recovery = Recovery::retry;
        return read;
      }
    }
    return {};
  }

  Result<> scan(const Head& head, const Part& part, std::size_t index, Register& found) {
    formats::PackedForm& form = posts_[index].form;
    const Result<Deleted> deleted = read_deleted(head, part);
    std::size_t position = 0;
    const auto take = [&](std::string_view rows) -> Result<> {
      for (; !rows.empty(); ++position) {
        const std::string_view row = take_row(rows);
        if (position >= deleted->size() || !(*deleted)[position]) {
          form.read(found, index, row, {});
        }
      }
      return {};
    };
    return deleted ? read_rows(head, *part.data, form.stored(), take) : fail(deleted.error());
  }

  Settings settings_;
  Session session_;
  std::deque<Post> posts_;
};

}  // namespace

std::unique_ptr<Audit> make_audit(const Settings& settings, const JobContext& job) {
  return std::make_unique<IcebergAudit>(settings, job);
}

}  // namespace sinkd::iceberg
