#include "core/supervisor/asio_loop.hpp"

#include <pthread.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace sinkd {
namespace {

class AsioAlarm final : public Alarm {
 public:
  AsioAlarm(boost::asio::io_context& context, Instant time, Task task) : timer_(context, time) {
    // Asio cannot cancel a timer that has just expired; the guard can.
    timer_.async_wait(lifetime_.guard(
        [task = std::move(task)](const boost::system::error_code&) mutable { task(); }));
  }

 private:
  boost::asio::steady_timer timer_;
  Lifetime lifetime_;
};

class TaskQueue {
 public:
  void push(Task task) {
    {
      const std::scoped_lock lock(mutex_);
      tasks_.push_back(std::move(task));
    }
    pushed_.notify_one();
  }

  Task pop() {
    std::unique_lock lock(mutex_);
    pushed_.wait(lock, [this] { return !tasks_.empty(); });
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

 private:
  std::mutex mutex_;
  std::condition_variable pushed_;
  std::deque<Task> tasks_;
};

/// The thread is detached, because one that hangs in a call must be left behind.
class ThreadLane final : public Lane {
 public:
  explicit ThreadLane(const std::string& name) {
    constexpr std::size_t longest_thread_name = 15;
    std::thread([queue = queue_, name = name.substr(0, longest_thread_name)] {
      pthread_setname_np(pthread_self(), name.c_str());
      while (Task task = queue->pop()) {
        task();
      }
    }).detach();
  }
  ThreadLane(const ThreadLane&) = delete;
  ThreadLane& operator=(const ThreadLane&) = delete;
  ~ThreadLane() override { queue_->push(nullptr); }

  void run(Task task) override { queue_->push(std::move(task)); }

 private:
  std::shared_ptr<TaskQueue> queue_ = std::make_shared<TaskQueue>();
};

}  // namespace

Instant AsioLoop::now() const {
  return std::chrono::steady_clock::now();
}

WallTime AsioLoop::wall_time() const {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now());
}

void AsioLoop::post(Task task) {
  boost::asio::post(context_, std::move(task));
}

Timer AsioLoop::at(Instant time, Task task) {
  return std::make_unique<AsioAlarm>(context_, time, std::move(task));
}

std::unique_ptr<Lane> AsioLoop::make_lane(const std::string& name) {
  return std::make_unique<ThreadLane>(name);
}

}  // namespace sinkd
