#include "connectors/mysql/destination/target_reader.hpp"

#include "connectors/mysql/destination/target.hpp"
#include "connectors/mysql/source/shape.hpp"

namespace sinkd::mysql {
namespace {

constexpr std::size_t handful_of_cells = 4096;
constexpr std::size_t handful_of_bytes = 256 << 10;
constexpr Duration longest_silence(100);

/// Reads values as the source does.
class MysqlTargets final : public sql::TargetReader {
 public:
  MysqlTargets(Server server, JobContext job) : job_(std::move(job)) {
    options_.server = std::move(server);
    options_.conventions.zero_dates_are_null = true;
    options_.is_load = true;
  }

  Result<std::optional<std::vector<Column>>> columns_of(const TableName& table,
                                                        Call& call) override {
    const Result<> connected = connect(call);
    auto facts = connected ? Facts::read(link_->control, table, call) : fail(connected.error());
    if (!facts || !*facts) {
      return facts ? Result<std::optional<std::vector<Column>>>() : fail(facts.error());
    }
    std::vector<Column> columns;
    for (const Declaration& declaration : (declared_[table] = (*facts)->columns)) {
      columns.push_back(declaration.column(options_.conventions));
    }
    return columns;
  }

  Result<> read(const TableName& table, const std::vector<Column>& columns, const TakeRows& take,
                Call& call) override {
    Facts facts{.name = table, .type = "BASE TABLE"};
    for (const Column& column : columns) {
      facts.columns.push_back(
          *std::ranges::find(declared_[table], column.name, &Declaration::name));
    }
    const Result<Shape> shape = Shape::of(*link_, facts);
    if (!shape) {
      return fail(shape.error());
    }
    view_->send("read " + name_of(table),
                fmt::format("SELECT {} FROM {}", joined(facts.columns, ", ", exact_sql),
                            identifier(table)));
    Result<bool> more = true;
    for (Batch batch; more == true; batch.clear()) {
      if (more = fill(*shape, batch, call); more) {
        take(batch);
      }
    }
    return more ? Result<>() : fail(more.error());
  }

  [[nodiscard]] bool has_delivered(const Table& source, const std::string& column,
                                   const Progress& defined) const override {
    const auto memories = Memory::read(defined).value_or(std::map<std::string, Memory>());
    const auto memory = memories.find(source.full_name());
    return memory != memories.end() && memory->second.columns.contains(column);
  }

 private:
  Result<> connect(Call& call) {
    if (view_) {
      return {};
    }
    auto link = Link::connect(options_, job_, call);
    Result<Session> view = link ? Session::connect(options_.server, call) : fail(link.error());
    if (!view) {
      return fail(view.error());
    }
    link_ = std::move(*link);
    view_ = std::move(*view);
    return {};
  }

  /// Whether there are more rows.
  Result<bool> fill(const Shape& shape, Batch& batch, Call& call) {
    while (batch.cells.size() < handful_of_cells && batch.bytes.size() < handful_of_bytes) {
      const auto fetched = view_->fetch(call);
      if (!fetched || fetched == Session::Fetched::end) {
        return fetched ? Result<bool>(false) : fail(fetched.error());
      }
      if (fetched == Session::Fetched::nothing_yet) {
        view_->wait(longest_silence);
      } else if (const auto added = shape.add_cells(view_->tuple(), batch, *link_, call); !added) {
        return fail(added.error());
      }
    }
    call.moved("reading the destination");
    return call.stopped() ? fail(passing_error("stopped")) : Result<bool>(true);
  }

  Options options_;
  JobContext job_;
  std::unique_ptr<Link> link_;
  std::optional<Session> view_;
  std::map<TableName, std::vector<Declaration>> declared_;
};

}  // namespace

std::unique_ptr<sql::TargetReader> make_target_reader(Server server, JobContext job) {
  return std::make_unique<MysqlTargets>(std::move(server), std::move(job));
}

}  // namespace sinkd::mysql
