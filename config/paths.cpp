#include "config/paths.hpp"

#include "core/model/sandbox.hpp"

namespace sinkd::config {

namespace fs = std::filesystem;

fs::path file_to_read(const Value& value) {
  fs::path file = value.path();
  if (const auto barrier = Sandbox::of_this_process().hides(file)) {
    value.refuse(barrier->cause, barrier->fix);
  }
  return file;
}

fs::path file_to_write(const Value& value) {
  fs::path file = value.path();
  if (const auto barrier = Sandbox::of_this_process().forbids_writing(file.parent_path())) {
    value.refuse(barrier->cause, barrier->fix);
  }
  return file;
}

}  // namespace sinkd::config
