// Part of the daemon only under ThreadSanitizer, which crashes in a thread that C11's functions
// have started, as librdkafka's are, and does not see their locks. These stand in for glibc's,
// whose types are those of POSIX.
#include <pthread.h>

#include <cerrno>
#include <memory>

namespace {

constexpr int recursive = 1;

/// As <threads.h> numbers them.
int outcome_of(int error) {
  constexpr int failed = 2;
  constexpr int timed_out = 4;
  if (error == 0) {
    return 0;
  }
  return error == ETIMEDOUT ? timed_out : failed;
}

struct Thread {
  int (*function)(void*);
  void* argument;
  int result = 0;
};

void* run(void* it) {
  auto* const thread = static_cast<Thread*>(it);
  thread->result = thread->function(thread->argument);
  return thread;
}

}  // namespace

extern "C" {

/// What it reports only because it cannot see the atomic counts of references in librdkafka, which
/// is not built for it, nor a lock with a time limit. And librdkafka takes two locks in the
/// other order while it makes a topic's handle, whose partitions nothing reads from yet.
// NOLINTNEXTLINE(*-reserved-identifier,*-identifier-naming,cert-dcl*): it looks for this name
const char* __tsan_default_suppressions() {
  return "race:^rd_*_destroy\n"
         "race:^rwlock_destroy\n"
         "deadlock:^rd_kafka_topic_metadata_update$\n"
         "mutex:std::timed_mutex::unlock\n";
}

int thrd_create(pthread_t* id, int (*function)(void*), void* argument) {
  return outcome_of(pthread_create(id, nullptr, run, new Thread{function, argument}));
}

int thrd_join(pthread_t id, int* result) {
  void* it = nullptr;
  const int error = pthread_join(id, &it);
  const std::unique_ptr<Thread> thread(static_cast<Thread*>(it));
  if (thread && result != nullptr) {
    *result = thread->result;
  }
  return outcome_of(error);
}

void call_once(pthread_once_t* flag, void (*function)()) {
  pthread_once(flag, function);
}

int mtx_init(pthread_mutex_t* mutex, int type) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(
      &attributes, (type & recursive) != 0 ? PTHREAD_MUTEX_RECURSIVE : PTHREAD_MUTEX_NORMAL);
  return outcome_of(pthread_mutex_init(mutex, &attributes));
}

int mtx_lock(pthread_mutex_t* mutex) {
  return outcome_of(pthread_mutex_lock(mutex));
}

int mtx_unlock(pthread_mutex_t* mutex) {
  return outcome_of(pthread_mutex_unlock(mutex));
}

void mtx_destroy(pthread_mutex_t* mutex) {
  pthread_mutex_destroy(mutex);
}

int cnd_init(pthread_cond_t* condition) {
  return outcome_of(pthread_cond_init(condition, nullptr));
}

int cnd_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return outcome_of(pthread_cond_wait(condition, mutex));
}

int cnd_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* until) {
  return outcome_of(pthread_cond_timedwait(condition, mutex, until));
}

int cnd_signal(pthread_cond_t* condition) {
  return outcome_of(pthread_cond_signal(condition));
}

int cnd_broadcast(pthread_cond_t* condition) {
  return outcome_of(pthread_cond_broadcast(condition));
}

void cnd_destroy(pthread_cond_t* condition) {
  pthread_cond_destroy(condition);
}

}  // extern "C"
