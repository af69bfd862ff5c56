#include "connectors/formats/debezium_source.hpp"

#include <fmt/compile.h>

#include <array>
#include <utility>

#include "connectors/formats/frame.hpp"

namespace sinkd::formats {
namespace {

/// The release whose records these are like.
constexpr auto debezium_version = "3.7.1.sinkd";

std::string_view snapshot_of(const Row& row) {
  constexpr std::array edges{"true", "first", "first_in_data_collection", "last_in_data_collection",
                             "last"};
  return row.op == Op::read ? edges.at(std::to_underlying(row.edge)) : "false";
}

/// The fields that every connector begins with.
class AnySource : public SourceWriter {
 public:
  AnySource(const Options& options, const Table& table, std::string_view connector)
      : layout_(source_schema(table), syntax_of(Part::value, options)),
        table_(table.name),
        connector_(connector),
        name_(options.name),
        database_(table.database) {}

  static Schema schema(std::string_view connector, std::initializer_list<Schema> own_fields) {
    using enum Kind;
    const Schema snapshot{
        .optional = true,
        .name = "io.debezium.data.Enum",
        .version = 1,
        .parameters = {{"allowed",
                        "true,first,first_in_data_collection,last_in_data_collection,last,false,"
                        "incremental"}},
        .default_text = "false",
        .field = "snapshot"};
    Schema source{.kind = structure,
                  .name = fmt::format("io.debezium.connector.{}.Source", connector),
                  .version = 1,
                  .field = "source",
                  .parts = {required("version", string), required("connector", string),
                            required("name", string), required("ts_ms", int64), snapshot,
                            required("db", string), optional("sequence", string),
                            optional("ts_us", int64), optional("ts_ns", int64)}};
    source.parts.insert(source.parts.end(), own_fields);
    return source;
  }

  void forget() override {
    head_.forget();
    middle_.forget();
    tail_.forget();
  }

 protected:
  struct Common {
    enum Field : std::uint8_t {
      version,
      connector,
      name,
      ts_ms,
      snapshot,
      db,
      sequence,
      ts_us,
      ts_ns,
      count
    };
  };

  /// Up to `sequence`.
  void write_head(Buffer& out, const Transaction& transaction, const Row& row) {
    head_.write(out, {row.origin, snapshot_of(row)}, [&] {
      layout_.put(out, Common::version, debezium_version);
      layout_.put(out, Common::connector, connector_);
      layout_.put(out, Common::name, name_);
      layout_.put(out, Common::ts_ms, transaction.unix_microseconds / 1000);
      layout_.put(out, Common::snapshot, snapshot_of(row));
      layout_.put(out, Common::db, database_);
    });
  }

  void write_times(Buffer& out, const Transaction& transaction) const {
    layout_.put(out, Common::ts_us, transaction.unix_microseconds);
    layout_.put(out, Common::ts_ns, transaction.unix_microseconds * 1000);
  }

  Layout layout_;
  std::string table_;
  Memo<std::uint32_t> middle_;
  Memo<bool> tail_;

 private:
  std::string_view connector_;
  std::string name_;
  std::string database_;
  Memo<std::pair<std::uint32_t, std::string_view>> head_;
};

class PostgresSource final : public AnySource {
 public:
  PostgresSource(const Options& options, const Table& table)
      : AnySource(options, table, "postgresql"), schema_(table.schema) {}

  static Schema schema() {
    using enum Kind;
    return AnySource::schema(
        "postgresql", {required("schema", string), required("table", string),
                       optional("txId", int64), optional("lsn", int64), optional("xmin", int64),
                       optional("origin", string), optional("origin_lsn", int64)});
  }

  void forget() override {
    AnySource::forget();
    sequence_.forget();
  }

  void write(Buffer& out, const Batch& batch, const Row& row) override {
    const Transaction& transaction = batch.origins[row.origin].transaction;
    write_head(out, transaction, row);
    sequence_.write(out, {row.origin, row.log_position},
                    [&] { write_sequence(out, transaction.previous_commit, row.log_position); });
    middle_.write(out, row.origin, [&] {
      write_times(out, transaction);
      layout_.put(out, Own::schema, schema_);
      layout_.put(out, Own::table, table_);
      layout_.put(out, Own::tx_id, static_cast<std::int64_t>(transaction.id));
    });
    layout_.put(out, Own::lsn, static_cast<std::int64_t>(row.log_position));
    tail_.write(out, true, [&] {
      layout_.null(out, Own::xmin);
      layout_.null(out, Own::origin);
      layout_.null(out, Own::origin_lsn);
      layout_.close(out);
    });
  }

 private:
  struct Own {
    enum Field : std::uint8_t {
      schema = Common::count,
      table,
      tx_id,
      lsn,
      xmin,
      origin,
      origin_lsn
    };
  };

  void write_sequence(Buffer& out, std::uint64_t previous_commit, std::uint64_t position) const {
    std::array<char, 48> room;
    const char* const end =
        previous_commit == 0
            ? fmt::format_to(room.data(), FMT_COMPILE(R"([null,"{}"])"), position)
            : fmt::format_to(room.data(), FMT_COMPILE(R"(["{}","{}"])"), previous_commit, position);
    layout_.put(out, Common::sequence, {room.data(), end});
  }

  std::string schema_;
  Memo<std::pair<std::uint32_t, std::uint64_t>> sequence_;
};

class MysqlSource final : public AnySource {
 public:
  MysqlSource(const Options& options, const Table& table) : AnySource(options, table, "mysql") {}

  static Schema schema() {
    using enum Kind;
    return AnySource::schema(
        "mysql", {optional("table", string), required("server_id", int64), optional("gtid", string),
                  required("file", string), required("pos", int64), required("row", int32),
                  optional("thread", int64), optional("query", string)});
  }

  void write(Buffer& out, const Batch& batch, const Row& row) override {
    const Transaction& transaction = batch.origins[row.origin].transaction;
    write_head(out, transaction, row);
    middle_.write(out, row.origin, [&] {
      layout_.null(out, Common::sequence);
      write_times(out, transaction);
      layout_.put(out, Own::table, table_);
      layout_.put(out, Own::server_id, std::int64_t{transaction.server_id});
      if (transaction.gtid.empty()) {
        layout_.null(out, Own::gtid);
      } else {
        layout_.put(out, Own::gtid, transaction.gtid);
      }
      layout_.put(out, Own::file, transaction.log_file);
      layout_.put(out, Own::pos, static_cast<std::int64_t>(row.log_position));
    });
    layout_.put(out, Own::row,
                row.op == Op::read ? 0 : static_cast<std::int64_t>(row.position - 1));
    tail_.write(out, true, [&] {
      layout_.null(out, Own::thread);
      layout_.null(out, Own::query);
      layout_.close(out);
    });
  }

 private:
  struct Own {
    enum Field : std::uint8_t {
      table = Common::count,
      server_id,
      gtid,
      file,
      pos,
      row,
      thread,
      query
    };
  };
};

}  // namespace

Schema source_schema(const Table& table) {
  return table.system == "mysql" ? MysqlSource::schema() : PostgresSource::schema();
}

std::unique_ptr<SourceWriter> make_source_writer(const Options& options, const Table& table) {
  if (table.system == "mysql") {
    return std::make_unique<MysqlSource>(options, table);
  }
  return std::make_unique<PostgresSource>(options, table);
}

}  // namespace sinkd::formats
