#include "tests/fuzz/target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <ranges>
#include <sstream>

#include "core/model/text.hpp"

namespace sinkd::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view marker = "\n~~\n";

struct Scratch {
  Scratch() {
    std::string name = fs::temp_directory_path() / "sinkd-fuzz-XXXXXX";
    require(::mkdtemp(name.data()) != nullptr, "there is a temporary folder");
    path = name;
  }
  ~Scratch() { fs::remove_all(path); }

  fs::path path;
};

}  // namespace

std::vector<Target>& targets() {
  static std::vector<Target> all;
  return all;
}

void require(bool holds, std::string_view promise) {
  if (!holds) {
    fmt::print(stderr, "It does not hold that {}\n", promise);
    std::abort();
  }
}

std::string input_of(const Inputs& pieces) {
  return fmt::to_string(fmt::join(pieces, marker));
}

std::vector<Piece> pieces_in(std::string_view input) {
  std::vector<Piece> pieces;
  for (std::size_t start = 0; start <= input.size();) {
    const std::size_t end = std::min(input.find(marker, start), input.size());
    pieces.emplace_back(input.substr(start, end - start));
    start = end + marker.size();
  }
  return pieces;
}

const fs::path& scratch_folder() {
  static const Scratch scratch;
  return scratch.path;
}

std::string contents_of(const fs::path& file) {
  const std::ifstream stream(file, std::ios::binary);
  require(stream.is_open(), file.string() + " can be read");
  return (std::ostringstream() << stream.rdbuf()).str();
}

void write_file(const fs::path& file, std::string_view bytes) {
  // ext4 flushes a file that is truncated and written again.
  fs::remove(file);
  require((std::ofstream(file, std::ios::binary) << bytes).flush().good(), "a file can be written");
}

std::vector<fs::path> files_in(const fs::path& folder, std::string_view extension) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file() && entry.path().extension() == extension) {
      files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

std::vector<std::string> lines_in(std::string_view text) {
  std::vector<std::string> lines;
  for (const auto line : std::views::split(text, '\n')) {
    if (!line.empty()) {
      lines.emplace_back(line.begin(), line.end());
    }
  }
  return lines;
}

bool is_utf8(std::string_view text) {
  while (!text.empty() && utf8_length(text) > 0) {
    text.remove_prefix(utf8_length(text));
  }
  return text.empty();
}

}  // namespace sinkd::fuzz
