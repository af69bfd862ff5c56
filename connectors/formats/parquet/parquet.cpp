#include "connectors/formats/parquet/parquet.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <atomic>
#include <filesystem>

#include "core/model/text.hpp"

namespace sinkd::formats {
namespace {

namespace fs = std::filesystem;

constexpr auto reinstall = "Otherwise install sinkd again, and restart it.";
constexpr auto restart = "If sinkd has been upgraded since it started, restart it.";

std::unexpected<Error> unavailable(std::string_view why, std::vector<std::string> hints) {
  return fail({.system = "sinkd",
               .cause = "cannot load the Parquet module: " + printable(why),
               .hints = std::move(hints),
               .recovery = Recovery::needs_operator});
}

/// The program's own search path is of no use: AddressSanitizer's `dlopen` ignores it.
Result<fs::path> find_module() {
  std::error_code unreadable;
  const fs::path built = fs::read_symlink("/proc/self/exe", unreadable).parent_path();
  if (unreadable) {
    return unavailable("cannot read /proc/self/exe: " + unreadable.message(), {"Mount /proc."});
  }
  const fs::path installed = built.parent_path() / SINKD_PRIVATE_LIBDIR;
  for (const fs::path& folder : {built, installed}) {
    if (fs::exists(folder / SINKD_PARQUET_MODULE, unreadable)) {
      return folder / SINKD_PARQUET_MODULE;
    }
  }
  return unavailable(fmt::format("{} is in neither {} nor {}", SINKD_PARQUET_MODULE, built.string(),
                                 installed.string()),
                     {"Install sinkd again, or copy that file and Arrow's libraries from the build "
                      "folder to one of these."});
}

/// It is never closed: Arrow does not survive that.
Result<const Parquet*> open_module(const fs::path& file) {
  void* module = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = module != nullptr ? dlsym(module, "sinkd_parquet_module") : nullptr;
  if (entry == nullptr) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread
    return unavailable(dlerror(), {restart, reinstall});
  }
  const auto* parquet = reinterpret_cast<decltype(&sinkd_parquet_module)>(entry)(SINKD_PARQUET_ABI);
  if (parquet == nullptr) {
    return unavailable(file.string() + " belongs to another release of sinkd",
                       {restart, reinstall});
  }
  return parquet;
}

}  // namespace

Result<const Parquet*> load_parquet() {
  static std::atomic<const Parquet*> loaded;
  if (loaded == nullptr) {
    const Result<fs::path> file = find_module();
    Result<const Parquet*> parquet = file ? open_module(*file) : fail(file.error());
    if (!parquet) {
      return parquet;
    }
    loaded = *parquet;
  }
  return loaded.load();
}

}  // namespace sinkd::formats
