#include "tests/unit/file/tailing.hpp"

#include <fmt/core.h>
#include <re2/re2.h>
#include <zlib.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "connectors/file/file_source.hpp"

namespace sinkd::file {
namespace {

namespace fs = std::filesystem;

JobContext job() {
  return {.name = "logs", .node = "web-1"};
}

}  // namespace

std::string numbered(const std::string& prefix, int count) {
  std::string text;
  for (int number = 0; number < count; ++number) {
    text += fmt::format("{}{}\n", prefix, number);
  }
  return text;
}

Lines lines_of(const std::string& text) {
  Lines lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    lines.push_back(line);
  }
  return lines;
}

Tailing::Tailing() {
  std::string pattern = fs::temp_directory_path() / "sinkd-file-XXXXXX";
  folder = ::mkdtemp(pattern.data());
  select({"*.log"});
}

Tailing::~Tailing() {
  fs::remove_all(folder);
}

bool Tailing::exists(const std::string& name) const {
  return fs::exists(path(name));
}

std::string Tailing::contents(const std::string& name) const {
  std::ostringstream text;
  text << std::ifstream(path(name)).rdbuf();
  return text.str();
}

void Tailing::append(const std::string& name, const std::string& text) const {
  fs::create_directories(fs::path(path(name)).parent_path());
  std::ofstream(path(name), std::ios::app) << text;
}

void Tailing::move(const std::string& from, const std::string& to) const {
  fs::create_directories(fs::path(path(to)).parent_path());
  fs::rename(path(from), path(to));
}

void Tailing::copy(const std::string& from, const std::string& to) const {
  append(to, contents(from));
}

void Tailing::truncate(const std::string& name) const {
  fs::resize_file(path(name), 0);
}

void Tailing::remove(const std::string& name) const {
  fs::remove_all(path(name));
}

void Tailing::append_gzip(const std::string& name, const std::string& text) const {
  gzFile archive = gzopen(path(name).c_str(), "ab1");
  gzwrite(archive, text.data(), static_cast<unsigned>(text.size()));
  gzclose(archive);
}

void Tailing::compress(const std::string& name) const {
  append_gzip(name + ".gz", contents(name));
  fs::last_write_time(path(name + ".gz"), fs::last_write_time(path(name)));
  remove(name);
}

void Tailing::backdate(const std::string& name, Duration age) const {
  fs::last_write_time(path(name), fs::file_time_type::clock::now() - age);
}

void Tailing::tick() const {
  const FileTime before = std::chrono::system_clock::now();
  for (FileTime stamp; stamp <= before; remove(".tick")) {
    append(".tick", "");
    stamp = status_of(path(".tick"))->modified;
  }
}

void Tailing::select(const Lines& patterns) {
  options.selection.files.clear();
  for (const std::string& pattern : patterns) {
    options.selection.files.push_back(Glob::anchored(pattern, folder));
  }
}

void Tailing::start_records_with(const std::string& pattern) {
  options.shape.multiline = {.start = std::make_shared<const RE2>(pattern), .timeout = 3s};
}

void Tailing::boot() {
  crash();
  source = std::make_unique<FileSource>(options, job(), [this] { return now; });
  tend();
}

void Tailing::start(Start where) {
  boot();
  open(where);
}

void Tailing::reload() {
  fail_attempt();
  dynamic_cast<FileSource&>(*source).reconfigure(options, job());
  open();
}

void Tailing::open(Start where) {
  const Result<Source::Opened> opened = source->open(progress, where, call);
  ASSERT_TRUE(opened) << opened.error().text();
  staged_delta_ = opened->delta;
  commit();
}

void Tailing::fail_attempt() {
  staged_.clear();
  staged_delta_.clear();
  if (source) {
    source->close();
  }
}

void Tailing::crash() {
  source.reset();
  fail_attempt();
}

void Tailing::tend(Duration time) {
  now += time;
  health = source->tend(call);
  losses.insert(losses.end(), health.losses.begin(), health.losses.end());
}

const Batch& Tailing::read() {
  batch.clear();
  EXPECT_TRUE(source->read(batch, want, call));
  EXPECT_LE(batch.rows.size(), want.max_rows);
  for (const Row& row : batch.rows) {
    Sent& record = staged_.emplace_back(
        Sent{.origin = batch.origins.at(row.origin), .document = row.document});
    const std::span<const Cell> cells = batch.after(row);
    for (std::size_t index = 0; index < cells.size(); ++index) {
      if (cells[index].has_value()) {
        record.cells[batch.tables[0]->columns[index].name] = batch.text(cells[index]);
      }
    }
    EXPECT_EQ(record.cells.at("offset"), std::to_string(row.position));
  }
  merge_delta(staged_delta_, batch.delta);
  return batch;
}

void Tailing::commit(bool acknowledged) {
  std::ranges::move(std::exchange(staged_, {}), std::back_inserter(sent));
  const Delta delta = std::exchange(staged_delta_, {});
  apply_delta(progress, delta);
  if (acknowledged) {
    EXPECT_TRUE(source->acknowledge(delta, call));
  }
}

Lines Tailing::deliver() {
  const auto before = std::ssize(sent);
  tend();
  do {
    read();
    commit();
  } while (!batch.drained);
  const Lines all = column("message");
  return {all.begin() + before, all.end()};
}

Lines Tailing::deliver_later() {
  const auto before = std::ssize(sent);
  for (int round = 0; round < 3; ++round) {
    deliver();
    tend(settle_time);
  }
  deliver();
  const Lines all = column("message");
  return {all.begin() + before, all.end()};
}

Lines Tailing::column(const std::string& name) const {
  Lines values;
  for (const Sent& record : sent) {
    const auto cell = record.cells.find(name);
    values.push_back(cell == record.cells.end() ? "-" : cell->second);
  }
  return values;
}

}  // namespace sinkd::file
