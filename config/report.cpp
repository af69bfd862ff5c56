#include "config/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <ranges>
#include <utility>

#include "core/model/text.hpp"

namespace sinkd::config {
namespace {

bool joined_at(std::string_view text, std::size_t at) {
  const auto is_letter = [](unsigned char byte) { return std::isalnum(byte) != 0; };
  return at > 0 && at < text.size() && is_letter(text[at - 1]) && is_letter(text[at]);
}

}  // namespace

std::size_t Report::add_file(std::string name) {
  files_.push_back(std::move(name));
  return files_.size() - 1;
}

std::string Report::place(Location where) const {
  const std::string& file = files_.at(where.file);
  return where.line == 0 ? file : fmt::format("{}:{}", file, where.line);
}

void Report::add(Location where, std::string_view key, std::string_view cause,
                 std::string_view fix) {
  if (!full()) {
    const std::string message = fmt::format("{}{}{}", cause, fix.empty() ? "" : "; ", fix);
    mistakes_.try_emplace({where, message, std::string(key.substr(key.rfind('.') + 1))}, key);
  }
}

void Report::add_repeat(std::string_view key, Location first, Location again) {
  add(again, key, "duplicate key, first given at " + place(first), "remove or rename one");
}

void Report::add_fatal(Location where, std::string_view cause, std::string_view fix) {
  all_read_ = false;
  add(where, {}, cause, fix);
}

std::vector<std::string> Report::lines(const std::set<std::string>& secrets) const {
  std::vector<std::string> lines;
  for (const auto& [mistake, key] : mistakes_) {
    std::string message = std::get<1>(mistake);
    // Backwards, so that a secret is masked before any that it starts with.
    for (const std::string& secret : std::views::reverse(secrets)) {
      message = replace_word(std::move(message), secret, "***");
    }
    lines.push_back(printable(fmt::format("{}: {}{}{}", place(std::get<0>(mistake)), key,
                                          key.empty() ? "" : ": ", message)));
  }
  if (full()) {
    lines.back() = fmt::format("{}: more than {} mistakes; correct these to see the rest",
                               printable(files_.front()), max_mistakes);
  }
  return lines;
}

std::string excerpt(std::string_view typed) {
  constexpr std::size_t longest = 64;
  const std::size_t end = std::min(typed.find_first_of(":=\n"), longest);
  return end + 1 >= typed.size() ? std::string(typed)
                                 : std::string(typed.substr(0, end + 1)) + "...";
}

std::string key_path(std::string_view parent, std::string_view key) {
  return fmt::format("{}{}{}", parent, parent.empty() ? "" : ".", excerpt(key));
}

std::string replace_word(std::string text, std::string_view word, std::string_view replacement) {
  std::size_t at = word.empty() ? std::string::npos : text.find(word);
  while (at != std::string::npos) {
    const bool whole = !joined_at(text, at) && !joined_at(text, at + word.size());
    if (whole) {
      text.replace(at, word.size(), replacement);
    }
    at = text.find(word, at + (whole ? replacement.size() : 1));
  }
  return text;
}

}  // namespace sinkd::config
