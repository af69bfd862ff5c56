// Stored progress. The first piece names its reader, and each further one is `KEY=VALUE`.

#include <map>

#include "connectors/directory/journal.hpp"
#include "connectors/file/entry.hpp"
#include "connectors/iceberg/delivery/memory.hpp"
#include "connectors/iceberg/delivery/receipt.hpp"
#include "connectors/iceberg/table/errors.hpp"
#include "connectors/kafka/progress_record.hpp"
#include "connectors/mysql/destination/target.hpp"
#include "connectors/mysql/source/bookmark.hpp"
#include "connectors/postgres/bookmark.hpp"
#include "connectors/postgres/destination/memory.hpp"
#include "core/lifecycle/ledger.hpp"
#include "tests/fuzz/target.hpp"

namespace sinkd::fuzz::progress {
namespace {

constexpr auto reads_back = "what was read can be written, and reads back the same";

Progress stored(const Delta& delta) {
  Progress progress;
  apply_delta(progress, delta);
  return progress;
}

Progress claimed(Progress progress, const JobPlan& plan) {
  Ledger ledger(progress);
  ledger.claim(plan, {.run = "run", .description = "a daemon"});
  ledger.join_run("1");
  ledger.count({{"public.a", {.messages = 2, .bytes = 30}}});
  ledger.record({{"table/public.a/cursor", "done"}}, Ledger::source_prefix);
  apply_delta(progress, ledger.take_changes());
  return progress;
}

JobPlan some_plan() {
  return {.name = "job", .source = {.system = "file"}, .destination = {.system = "kafka"}};
}

bool read_ledger(const Progress& progress) {
  const JobPlan plan = some_plan();
  Ledger ledger(progress);
  const bool admitted = ledger.admit(plan, 1) && ledger.verify_seal(plan) && ledger.owner();
  std::ignore = ledger.forget_table(plan, "public.a");
  ledger.start_over(1);
  Progress reset = progress;
  apply_delta(reset, ledger.take_changes());
  require(Ledger(reset).verify_seal(plan) && Ledger(claimed(reset, plan)).admit(plan, 1),
          "a reset mends any progress");
  return admitted;
}

bool read_kafka(const Progress& records) {
  const Result<Progress> progress = kafka::decode_progress(records, "job");
  for (const auto& [key, value] : progress.value_or(Progress())) {
    require(value.empty() || records.at(key).ends_with(' ' + value),
            "a value is all that follows its version");
  }
  return progress.has_value();
}

/// Each value is a record of the journal.
bool read_directory(const Progress& records) {
  const std::filesystem::path room = scratch_folder() / "workroom";
  std::filesystem::remove_all(room);
  std::filesystem::create_directory(room);
  for (int number = 0; const auto& [key, record] : records) {
    write_file(room / fmt::format("commit-{:016}", ++number), record);
  }
  return directory::Journal::read(room).has_value();
}

bool read_files(const Progress& progress) {
  return std::ranges::all_of(progress, [](const auto& it) {
    if (it.first == file::begun_key) {
      return file::check_version(it.first, it.second).has_value();
    }
    const Result<file::Entry> entry = file::decode(it.first, Piece(it.second).view());
    require(!entry || (is_utf8(encode(*entry)) && file::decode(it.first, encode(*entry)) == entry),
            reads_back);
    return entry.has_value();
  });
}

/// Writing drops what no reader looks at, so it is the first written form that must last.
template <typename Read, typename Write>
bool is_stable(const Progress& progress, Read read, Write write) {
  const auto rewritten = [&](const Progress& it) -> std::optional<Progress> {
    const auto understood = read(it);
    Delta delta;
    if (understood) {
      write(*understood, delta);
    }
    return understood ? std::optional(stored(delta)) : std::nullopt;
  };
  const std::optional<Progress> first = rewritten(progress);
  require(!first || rewritten(*first) == first, reads_back);
  return first.has_value();
}

bool read_from_postgres(const Progress& progress) {
  postgres::Bookmark::mark({}, progress);
  return is_stable(progress, postgres::Bookmark::parse, [](const auto& bookmark, Delta& delta) {
    bookmark.write(delta);
    for (const auto& [name, table] : bookmark.tables) {
      table.write(delta);
    }
  });
}

bool read_into_postgres(const Progress& progress) {
  const auto read = [](const Progress& it) {
    return std::optional(postgres::into::Memory::read(it));
  };
  return is_stable(progress, read,
                   [](const auto& memories, Delta& delta) {
                     for (const auto& [table, memory] : memories) {
                       memory.write(table, {}, delta);
                     }
                   }) &&
         !postgres::into::MadePart::read(progress, 1).empty();
}

bool read_from_mysql(const Progress& progress) {
  return is_stable(progress, mysql::Bookmark::parse, [](const auto& bookmark, Delta& delta) {
    bookmark.write_head(delta);
    mysql::Bookmark::write_position(bookmark.position, bookmark.passage, delta);
    for (const auto& [name, table] : bookmark.tables) {
      table.write(delta);
    }
    const mysql::GtidSet& gtids = bookmark.position.gtids;
    const auto theirs = mysql::GtidSet::parse("0-1-9");
    std::ignore = std::pair(gtids.encoded(), gtids.is_within(theirs) && gtids.has_passed(theirs));
  });
}

bool read_into_mysql(const Progress& progress) {
  return is_stable(progress, mysql::Memory::read, [](const auto& memories, Delta& delta) {
    for (const auto& [table, memory] : memories) {
      delta[mysql::Memory::key(table)] = memory.text(table);
    }
  });
}

bool read_iceberg(const Progress& progress) {
  const auto recall = [](const Progress& it) {
    return iceberg::Memory::recall(it, "a").value_or(std::nullopt);
  };
  const auto receipt = [](const Progress& it) {
    return iceberg::parsed("receipt", [&] { return iceberg::Receipt::read(it.at("receipt")); });
  };
  return is_stable(progress, recall,
                   [](const auto& it, Delta& delta) { it.note("a", {}, delta); }) &&
         is_stable(progress, receipt,
                   [](const auto& it, Delta& delta) { delta["receipt"] = it.text(); });
}

bool run(std::string_view input) {
  static const std::map<std::string_view, bool (*)(const Progress&)> readers{
      {"ledger", read_ledger},
      {"kafka", read_kafka},
      {"directory", read_directory},
      {"files", read_files},
      {"from postgres", read_from_postgres},
      {"into postgres", read_into_postgres},
      {"from mysql", read_from_mysql},
      {"into mysql", read_into_mysql},
      {"iceberg", read_iceberg}};
  const std::vector<Piece> pieces = pieces_in(input);
  Progress progress;
  for (const Piece& piece : std::span(pieces).subspan(1)) {
    const std::string_view entry = piece.view();
    progress.emplace(entry.substr(0, entry.find('=')), entry.substr(entry.find('=') + 1));
  }
  const auto reader = readers.find(pieces.front().view());
  return reader != readers.end() && reader->second(progress);
}

std::string seed_of(const std::string& reader, const Progress& progress) {
  Inputs pieces{reader};
  for (const auto& [key, value] : progress) {
    pieces.push_back(fmt::format("{}={}", key, value));
  }
  return input_of(pieces);
}

/// From a file of the unit tests, with one entry a line.
Progress fixture(const std::string& name, char after_key) {
  Progress progress;
  for (const std::string& line : lines_in(contents_of("tests/unit/" + name))) {
    progress[line.substr(0, line.find(after_key))] = line.substr(line.find(after_key) + 1);
  }
  return progress;
}

Inputs seeds() {
  Progress journal;
  for (const auto& path : files_in("tests/unit/directory/progress-v1", "")) {
    if (directory::Journal::is_record(path.filename().string())) {
      journal[path.filename()] = contents_of(path);
    }
  }
  const TableName table{.schema = "public", .name = "a"};
  Delta in_postgres{{"1/0a", postgres::into::MadePart{.table = table, .name = "a_key"}.text()}};
  postgres::into::Memory{.oid = 1, .target = table, .columns = {{"id", {1, "integer"}}}}.write(
      "a", {}, in_postgres);
  const mysql::Memory in_mysql{.target = table, .columns = {{"id", {1, "int"}}}};
  Delta in_iceberg{{"receipt", iceberg::Receipt{.table = {{"n"}, "a"}, .follows = {1}}.text()}};
  iceberg::Memory{.table = "n.a", .links = {{.name = "id"}}}.note("a", {}, in_iceberg);
  Delta of_mysql;
  mysql::Bookmark::write_position(
      {.gtids = mysql::GtidSet::parse("3e11fa47-71ca-11e1-9e33-c80aa9429562:1-3:5:night:7")}, {},
      of_mysql);
  return {seed_of("ledger", claimed({}, some_plan())),
          seed_of("kafka", fixture("kafka/progress_v1.tsv", '\t')),
          seed_of("directory", journal),
          seed_of("files", fixture("file/progress-v1.txt", ' ')),
          seed_of("from postgres", fixture("postgres/progress-v1.txt", '=')),
          seed_of("from postgres", fixture("postgres/load-progress-v1.txt", '=')),
          seed_of("into postgres", stored(in_postgres)),
          seed_of("from mysql", fixture("mysql/progress-v1.txt", '\t')),
          seed_of("from mysql", stored(of_mysql)),
          seed_of("into mysql", {{mysql::Memory::key("a"), in_mysql.text("a")}}),
          seed_of("iceberg", stored(in_iceberg))};
}

const Registration registration({.name = "progress", .run = run, .seeds = seeds});

}  // namespace
}  // namespace sinkd::fuzz::progress
