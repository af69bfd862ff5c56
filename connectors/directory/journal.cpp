#include "connectors/directory/journal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <charconv>
#include <functional>
#include <vector>

#include "connectors/directory/errors.hpp"
#include "core/model/text.hpp"

namespace sinkd::directory {
namespace {

namespace json = boost::json;

constexpr std::int64_t format_version = 1;
constexpr std::string_view record_prefix = "commit-";
constexpr std::string_view draft_prefix = "draft-";
constexpr std::size_t disk_block = 4096;

struct Record {
  bool whole = false;
  Delta entries;
  std::size_t bytes = 0;
};

std::string record_name(std::uint64_t number) {
  return fmt::format("{}{:016}", record_prefix, number);
}

std::uint64_t number_of(std::string_view name) {
  std::uint64_t number = 0;
  std::from_chars(name.begin() + record_prefix.size(), name.end(), number);
  return number;
}

Error damaged(const Path& record) {
  return lasting_error(
      fmt::format("the progress in '{}' is damaged: {} is missing, or was not written by sinkd",
                  printable(record.parent_path().parent_path().native()),
                  record.filename().native()),
      {"Restore that folder. Or remove it, and start over with `sinkd reset` or `--fresh`"});
}

std::string json_text(std::optional<std::string_view> text) {
  return text ? json::serialize(json::string_view(*text)) : "null";
}

/// An entry at a time, since a tree of them all would take several times the memory.
std::string encode(bool whole, const auto& entries) {
  std::string text =
      fmt::format(R"({{"version":{},"whole":{},"entries":{{)", format_version, whole);
  for (const auto& [key, value] : entries) {
    text +=
        fmt::format("{}{}:{}", text.ends_with('{') ? "" : ",", json_text(key), json_text(value));
  }
  return std::move(text) + "}}\n";
}

Result<Record> read_record(const Path& path) {
  if (is_missing(path)) {
    return fail(damaged(path));
  }
  const Result<File> file = File::to_read(path);
  const Result<std::string> text = file ? file->read_all() : fail(file.error());
  if (!text) {
    return fail(text.error());
  }
  // Boost tells of anything that is not as expected with an exception.
  try {
    const json::value parsed = json::parse(*text, {}, {.allow_invalid_utf8 = true});
    if (const auto version = parsed.at("version").as_int64(); version > format_version) {
      return fail(lasting_error(
          fmt::format("the progress record '{}' has format version {}, which is newer than this "
                      "sinkd's {}",
                      printable(path.native()), version, format_version),
          {"Run the newer sinkd that wrote it"}));
    }
    Record record{.whole = parsed.at("whole").as_bool(), .bytes = text->size()};
    for (const auto& [key, value] : parsed.at("entries").as_object()) {
      record.entries[key] =
          value.is_null() ? std::nullopt : std::optional<std::string>(value.as_string());
    }
    return record;
  } catch (const std::exception&) {
    return fail(damaged(path));
  }
}

}  // namespace

bool Journal::is_record(std::string_view file_name) {
  return file_name.starts_with(record_prefix) && file_name == record_name(number_of(file_name));
}

Result<Journal> Journal::read(const Path& workroom) {
  auto names = names_in(workroom);
  if (!names) {
    return fail(names.error());
  }
  std::erase_if(*names, std::not_fn(is_record));
  Journal journal;
  journal.last_ = names->empty() ? 0 : number_of(names->back());
  // From the latest backwards, so the first word on each entry stands.
  Delta latest;
  for (std::uint64_t number = journal.last_; number > journal.last_whole_; --number) {
    auto record = read_record(workroom / record_name(number));
    if (!record) {
      return fail(record.error());
    }
    latest.merge(record->entries);
    if (record->whole) {
      journal.last_whole_ = number;
      journal.whole_bytes_ = record->bytes;
      break;
    }
    journal.later_bytes_ += record->bytes + disk_block;
  }
  apply_delta(journal.entries_, latest);
  return journal;
}

/// A rename that the last writer had begun before the fence may still be under way. Once its draft
/// is gone, it has either failed or ended.
Result<Journal> Journal::take_over(const Workroom& room) {
  const auto is_draft = [](const std::string& name) { return name.starts_with(draft_prefix); };
  if (const Result<> removed = remove_files_if(room.path(), is_draft); !removed) {
    return fail(removed.error());
  }
  // That writer may have died before its last record was durable, and we are about to act on it.
  if (const Result<> durable = sync_folder(room.path()); !durable) {
    return fail(durable.error());
  }
  return read(room.path());
}

void Journal::put(const std::string& key, const std::optional<std::string>& value) {
  ++revision_;
  changes_[key] = value;
  apply_delta(entries_, {{key, value}});
}

void Journal::erase_section(std::string_view prefix) {
  for (const auto& [key, value] : section(entries_, prefix)) {
    put(std::string(prefix) + key, std::nullopt);
  }
}

Result<Path> Journal::draft(Workroom& room) {
  std::string text = encode(false, changes_);
  ++last_;
  later_bytes_ += text.size() + disk_block;
  // So the whole map costs no more, over time, than the changes do.
  if (later_bytes_ > whole_bytes_) {
    text = encode(true, entries_);
    last_whole_ = last_;
    whole_bytes_ = text.size();
    later_bytes_ = 0;
  }
  Path path = room.path() / room.new_name(draft_prefix);
  if (const Result<> written = write_file(path, text); !written) {
    return fail(written.error());
  }
  if (const Result<> durable = sync_folder(room.path()); !durable) {
    return fail(durable.error());
  }
  return path;
}

Result<> Journal::commit(const Path& draft) {
  const Path workroom = draft.parent_path();
  // Opened first, so that the commit is made durable even if the folder is taken meanwhile.
  const auto folder = File::to_read(workroom);
  if (!folder) {
    return fail(folder.error());
  }
  if (Result<> committed = move(draft, workroom / record_name(last_)); !committed) {
    return committed;
  }
  if (Result<> durable = folder->sync(); !durable) {
    return durable;
  }
  changes_.clear();
  const auto is_outdated = [&](const std::string& name) {
    return is_record(name) && number_of(name) < last_whole_;
  };
  return last_ == last_whole_ ? remove_files_if(workroom, is_outdated) : Result<>();
}

}  // namespace sinkd::directory
