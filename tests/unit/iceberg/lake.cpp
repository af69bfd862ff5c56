#include "tests/unit/iceberg/lake.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "connectors/iceberg/catalog/embedded/catalog.hpp"
#include "connectors/iceberg/errors.hpp"
#include "connectors/iceberg/format/packed.hpp"
#include "connectors/iceberg/storage/local.hpp"
#include "connectors/iceberg/table/rows.hpp"

namespace sinkd::iceberg {
namespace {

namespace fs = std::filesystem;

class FatefulCatalog final : public Catalog {
 public:
  explicit FatefulCatalog(const std::function<Fate(const std::string&)>& fate) : fate_(fate) {}

  Result<> check(Call& call) override { return real_->check(call); }
  Result<std::optional<LoadedTable>> load(const Identifier& table, Call& call) override {
    return real_->load(table, call);
  }
  Result<LoadedTable> create(const Identifier& table, const json::object& request,
                             Call& call) override {
    return real_->create(table, request, call);
  }
  Result<std::optional<json::object>> commit(const Identifier& table,
                                             const json::array& requirements,
                                             const json::array& updates, Call& call) override {
    const Fate fate = fate_(table.name);
    if (fate == Fate::request_lost) {
      return fail(passing_error("lost"));
    }
    auto answer = real_->commit(table, requirements, updates, call);
    return fate == Fate::answered ? std::move(answer) : fail(passing_error("lost"));
  }
  Result<> drop(const Identifier& table, Call& call) override { return real_->drop(table, call); }

 private:
  const std::function<Fate(const std::string&)>& fate_;
  std::unique_ptr<Catalog> real_ = embedded::make_catalog(
      {.warehouse = "file:///proc/self/cwd/lake", .database = "/proc/self/cwd/lake/catalog.db"},
      local::make_storage());
};

TableRef table_of(std::string name, Type key_type, std::vector<std::size_t> key) {
  return std::make_shared<const Table>(
      Table{.schema = "shop",
            .name = std::move(name),
            .columns = {{.name = "k", .type = key_type}, {.name = "v"}},
            .key = std::move(key),
            .system = "postgres"});
}

std::string take_text(std::string_view& cells, const Column& type) {
  const Scalar value = scalar_in(take_cell(cells, type), type);
  return type.type == Type::text ? std::get<std::string>(value)
                                 : std::to_string(static_cast<int>(std::get<Int128>(value)));
}

}  // namespace

Result<> Writer::open() {
  const Result<Progress> found = destination_->open(call_);
  const Result<Delta> learnt =
      found ? destination_->define(tables_, *found, call_) : fail(found.error());
  if (!learnt) {
    return fail(learnt.error());
  }
  progress_ = *found;
  return destination_->commit(*learnt, call_);
}

Result<> Writer::deliver(const std::vector<Edit>& edits, int step) {
  Batch batch{.tables = tables_};
  for (const Edit& edit : edits) {
    Row& row = batch.rows.emplace_back(Row{.table = edit.table, .op = edit.op});
    if (edit.op != Op::truncate) {
      (edit.op == Op::remove ? row.before : row.after) =
          static_cast<std::uint32_t>(batch.cells.size());
      batch.cells.insert(batch.cells.end(), {batch.store(edit.k), batch.store(edit.v)});
    }
  }
  progress_["step"] = std::to_string(step);
  const Result<Written> written = destination_->write(batch, call_);
  const Result<> committed =
      written ? destination_->commit({{"step", progress_["step"]}}, call_) : fail(written.error());
  return committed ? destination_->maintain(call_) : committed;
}

int Writer::step() const {
  return progress_.contains("step") ? std::stoi(progress_.at("step")) : 0;
}

Lake::Lake()
    : folder(fs::temp_directory_path() / fmt::format("sinkd-lake-{}", getpid())),
      settings{
          .connection = {.progress_namespace = {"sinkd"},
                         .make_catalog = [this] { return std::make_unique<FatefulCatalog>(fate); }},
          .has_changes = true,
          .maintenance = Retention{.snapshots = 3},
          .placement = {.table = {.levels = {"{schema}"}, .name = "{table}"}}},
      job{.name = "job", .progress_key = "sinkd-job", .scratch_dir = folder},
      tables{table_of("numbers", Type::int32, {0}), table_of("words", Type::text, {0}),
             table_of("bag", Type::int32, {})} {
  fs::create_directories(folder);
  fs::current_path(folder);
}

Lake::~Lake() {
  fs::current_path(checkout);
  fs::remove_all(folder);
}

Texts Lake::rows(std::size_t table) const {
  Session session(settings.connection, job);
  Call call(std::chrono::seconds(60));
  const Head head =
      Head::find(session, settings.placement_of(*tables[table]).table, call).value().value();
  const Fields& fields = head.table().schema.fields;
  const Contents contents = contents_of(head).value();
  Texts texts;
  for (const Part& part : contents.parts) {
    const Deleted deleted = read_deleted(head, part).value();
    auto is_deleted = deleted.begin();
    const auto take = [&](std::string_view packed) {
      while (!packed.empty()) {
        std::string_view cells = cells_of(take_row(packed));
        const std::string key = take_text(cells, fields[0].column);
        if (!*is_deleted++) {
          texts.push_back(key + '=' + take_text(cells, fields[1].column));
        }
      }
      return Result<>();
    };
    EXPECT_EQ(outcome(read_rows(head, *part.data, fields, take)), "fine");
  }
  std::ranges::sort(texts);
  return texts;
}

}  // namespace sinkd::iceberg
