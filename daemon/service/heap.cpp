#include "daemon/service/heap.hpp"

#include <malloc.h>
#include <pthread.h>

#include <chrono>
#include <cstdlib>
#include <thread>

namespace sinkd {
namespace {

/// A busy daemon takes the pages again, which at this rate costs under 1% of a core.
constexpr std::chrono::seconds trim_interval{2};

}  // namespace

void use_one_arena() {
  if (secure_getenv("MALLOC_ARENA_MAX") == nullptr) {
    mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe): there is one thread
  }
}

void keep_heap_trimmed() {
  std::thread([] {
    pthread_setname_np(pthread_self(), "heap");
    while (true) {
      std::this_thread::sleep_for(trim_interval);
      malloc_trim(0);
    }
  }).detach();
}

}  // namespace sinkd
