#include "config/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <optional>
#include <string_view>
#include <system_error>
#include <utility>

#include "config/limits.hpp"
#include "core/model/text.hpp"

namespace sinkd::config {
namespace {

namespace fs = std::filesystem;

std::string with_plain_line_ends(std::string_view bytes) {
  std::string text;
  for (; !bytes.empty(); bytes.remove_prefix(1)) {
    if (!bytes.starts_with("\r\n")) {
      text += bytes.front() == '\r' ? '\n' : bytes.front();
    }
  }
  if (!text.ends_with('\n')) {
    text += '\n';
  }
  return text;
}

std::optional<File> read_file(const fs::path& path, Report& report) {
  const std::size_t id = report.add_file(path.string());
  const auto bytes = read_small_file(path);
  if (!bytes) {
    report.add_fatal({.file = id}, "cannot be read: " + bytes.error());
    return std::nullopt;
  }
  return File{.id = id, .text = with_plain_line_ends(*bytes)};
}

bool is_drop_in(const fs::path& path) {
  const std::string name = path.filename().string();
  return (name.ends_with(".yaml") || name.ends_with(".yml")) && !name.starts_with('.') &&
         !name.starts_with('#') && !name.starts_with('~');
}

std::vector<fs::path> list_drop_ins(const fs::path& folder, Report& report) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (is_drop_in(entry->path())) {
      paths.push_back(entry->path());
    }
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    report.add_fatal({.file = report.add_file(folder.string())},
                     "cannot be listed: " + error.message());
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

std::expected<std::string, std::string> read_small_file(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) {
    return std::unexpected(error.message());
  }
  // Opening a pipe could wait for ever, and a reload could not read it again.
  if (!fs::is_regular_file(status)) {
    return std::unexpected(fs::is_directory(status) ? "it is a directory"
                                                    : "it is not a regular file");
  }
  std::ifstream stream(path, std::ios::binary);
  std::string bytes;
  for (std::string block(4096, '\0'); stream && bytes.size() <= max_file_bytes;) {
    stream.read(block.data(), std::ssize(block));
    bytes.append(block, 0, stream.gcount());
  }
  if (bytes.size() > max_file_bytes) {
    return std::unexpected("it is too large, over the limit of " + size_text(max_file_bytes));
  }
  if (!stream.eof()) {
    return std::unexpected(std::generic_category().message(errno));
  }
  constexpr std::string_view bom = "\xEF\xBB\xBF";
  return bytes.substr(bytes.starts_with(bom) ? bom.size() : 0);
}

std::vector<File> read_files(const fs::path& main, Report& report) {
  std::optional<File> first = read_file(main, report);
  if (!first) {
    return {};
  }
  std::size_t total = first->text.size();
  std::vector<File> files{std::move(*first)};
  for (const fs::path& path : list_drop_ins(main.parent_path() / "sinkd.d", report)) {
    if (std::optional<File> file = read_file(path, report)) {
      total += file->text.size();
      if (total > max_total_bytes) {
        report.add_fatal({.file = file->id},
                         "with this file the configuration is too large, over the limit of " +
                             size_text(max_total_bytes));
        break;
      }
      files.push_back(std::move(*file));
    }
  }
  return files;
}

bool check_characters(const File& file, Report& report) {
  Location where{.file = file.id, .line = 1};
  std::size_t length = 0;
  for (std::string_view rest = file.text; !rest.empty(); rest.remove_prefix(length)) {
    length = utf8_length(rest);
    if (length == 0 || rest.front() == '\0') {
      report.add_fatal(where, "this is not UTF-8 text (UTF-16 or Latin-1, perhaps)",
                       "save the file as UTF-8");
      return false;
    }
    if (rest.front() == '\n') {
      ++where.line;
    } else if (static_cast<unsigned char>(rest.front()) < ' ' && rest.front() != '\t') {
      report.add_fatal(where, "this line holds a control character", "remove it");
      return false;
    }
  }
  return true;
}

}  // namespace sinkd::config
