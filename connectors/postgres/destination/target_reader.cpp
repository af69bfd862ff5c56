#include "connectors/postgres/destination/target_reader.hpp"

#include "connectors/postgres/copy_stream.hpp"
#include "connectors/postgres/copy_text.hpp"
#include "connectors/postgres/destination/sql.hpp"
#include "connectors/postgres/errors.hpp"

namespace sinkd::postgres::into {
namespace {

constexpr std::size_t handful_of_cells = 4096;
constexpr std::size_t handful_of_bytes = 256 << 10;
constexpr Duration longest_silence(100);

constexpr auto kind_query = R"(
  SELECT relkind FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE nspname = {} AND relname = {})";

class PostgresTargets final : public sinkd::sql::TargetReader {
 public:
  explicit PostgresTargets(Server server) : server_(std::move(server)) {}

  Result<std::optional<std::vector<Column>>> columns_of(const TableName& table,
                                                        Call& call) override {
    const std::string doing = "read " + table.full();
    const Result<> connected = connect(call);
    Result<Answers> kinds =
        connected
            ? control_->ask(
                  doing, fmt::format(kind_query, literal(table.schema), literal(table.name)), call)
            : fail(connected.error());
    if (!kinds || kinds->empty()) {
      return kinds ? Result<std::optional<std::vector<Column>>>() : fail(kinds.error());
    }
    listings_[table] = {
        .schema = table.schema, .name = table.name, .kind = kinds->front().letter()};
    const auto declared = control_->result_columns(doing, "SELECT * FROM " + sql(table), call);
    if (!declared) {
      return fail(declared.error());
    }
    std::set<Oid> used;
    std::ranges::transform(*declared, std::inserter(used, used.end()), &Declaration::type);
    const Result<Types> types = Types::load(*control_, used, call);
    if (!types) {
      return fail(types.error());
    }
    std::vector<Column> columns(declared->size());
    std::ranges::transform(*declared, columns.begin(),
                           [&](const Declaration& it) { return types->column(it); });
    return columns;
  }

  Result<> read(const TableName& table, const std::vector<Column>& columns, const TakeRows& take,
                Call& call) override {
    const Listing& listing = listings_.at(table);
    const auto selected = [](const Column& column) {
      const char* const as_decimal = column.array ? "::numeric[]" : "::numeric";
      return identifier(column.name) + (column.native_type == "money" ? as_decimal : "");
    };
    CopyStream stream(*view_, listing);
    Result<> fine = stream.start(
        "SET default_transaction_read_only = on",
        fmt::format("SELECT {} FROM {}", joined(columns, ", ", selected), listing.own_rows_sql()),
        call);
    for (Batch batch; fine && !stream.ended(); batch.clear()) {
      fine = fill(stream, batch, call);
      if (fine && batch.cells.size() % columns.size() != 0) {
        fine = fail(passing_error(fmt::format("a row of {} is malformed", table.full())));
      }
      if (fine) {
        take(batch);
        call.moved("reading the destination");
      }
    }
    return fine;
  }

  [[nodiscard]] bool has_delivered(const Table& source, const std::string& column,
                                   const Progress& defined) const override {
    return defined.contains(table_prefix(source.full_name()) + "column/" + column);
  }

 private:
  Result<> connect(Call& call) {
    for (std::optional<Session>* const session : {&control_, &view_}) {
      if (!*session) {
        Result<Session> connected = Session::connect(server_, Session::Kind::sql, call);
        if (!connected) {
          return fail(connected.error());
        }
        *session = std::move(*connected);
      }
    }
    return {};
  }

  /// With what has arrived, or arrives soon.
  Result<> fill(CopyStream& stream, Batch& batch, Call& call) {
    while (batch.cells.size() < handful_of_cells && batch.bytes.size() < handful_of_bytes) {
      const Result<Chunk> line =
          call.stopped() ? fail(passing_error("stopped")) : stream.next(call);
      if (!line || stream.ended()) {
        return line ? Result<>() : fail(line.error());
      }
      if (!*line) {
        view_->wait(longest_silence, call.stop_token());
        return stream.excuse_silence(*control_, call);
      }
      decode_copy_line(line->bytes(), batch);
    }
    return {};
  }

  Server server_;
  std::optional<Session> control_;
  std::optional<Session> view_;
  std::map<TableName, Listing> listings_;
};

}  // namespace

std::unique_ptr<sinkd::sql::TargetReader> make_target_reader(Server server) {
  return std::make_unique<PostgresTargets>(std::move(server));
}

}  // namespace sinkd::postgres::into
