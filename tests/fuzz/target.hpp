#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace sinkd::fuzz {

using Inputs = std::vector<std::string>;

struct Target {
  std::string name;
  /// Whether the parser accepted the input. It may not throw.
  bool (*run)(std::string_view input);
  /// Inputs that it accepts. Fixtures are found from the root of the checkout.
  Inputs (*seeds)();
};

/// Those that are linked into this program.
std::vector<Target>& targets();

/// A target's file has one of these.
struct Registration {
  explicit Registration(Target target) { targets().push_back(std::move(target)); }
};

/// Aborts, which is how a fuzzer learns of a broken promise.
void require(bool holds, std::string_view promise);

/// Holds just so many bytes, so that the sanitizer sees a read past their end.
class Piece {
 public:
  explicit Piece(std::string_view bytes) : bytes_(bytes.begin(), bytes.end()) {}
  [[nodiscard]] std::string_view view() const { return {bytes_.data(), bytes_.size()}; }

 private:
  std::vector<char> bytes_;
};

/// An input of several parts has a marker between them. Unlike lengths, it outlasts an insertion.
std::string input_of(const Inputs& pieces);
std::vector<Piece> pieces_in(std::string_view input);

/// An empty folder of this process's own, which goes when it exits.
const std::filesystem::path& scratch_folder();
std::string contents_of(const std::filesystem::path& file);
void write_file(const std::filesystem::path& file, std::string_view bytes);
/// In and below the folder, by name.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder,
                                            std::string_view extension);
std::vector<std::string> lines_in(std::string_view text);
bool is_utf8(std::string_view text);

}  // namespace sinkd::fuzz
