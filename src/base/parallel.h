#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

// oneTBB tasks with deterministic exceptions and cancellation. Row loops are in parallel_ranges.h.

namespace lakelift {

// Calls `step(i)` for each i in [0, count), on any thread and in any order, and rethrows the
// exception of the lowest i. Steps should be coarse: a column or a file, not a cell. Calls may
// nest. A waiting thread never steals unrelated tasks, so the caller may hold a lock.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& step);

// Runs `job` with at most `max_threads` threads for its parallel loops; 0 means all cores.
void run_with_threads(int max_threads, const std::function<void()>& job);

// Returns the number of threads available to a parallel loop started on this thread.
std::size_t get_thread_count();

// Touches each page of uninitialized `memory` in parallel. Does nothing for small buffers.
void prefault_pages(void* memory, std::size_t bytes);

// The type-erased stages of run_pipeline(). Each takes the index of the item's slot.
struct PipelineStages {
  std::function<bool(std::size_t slot)> start;
  std::function<void(std::size_t slot)> work;
  std::function<void(std::size_t slot)> finish;
};
void run_pipeline_stages(std::size_t slot_count, const PipelineStages& stages);

// Runs three overlapping stages: `start` serially until it returns false, `work` in parallel, and
// `finish` serially in start order. Items are recycled: `start` receives each as `finish` left it,
// so buffers are reused. Throws the exception that a serial run would throw first.
template <typename Item, typename Start, typename Work, typename Finish>
void run_pipeline(Start start, Work work, Finish finish) {
  struct alignas(128) Slot {  // avoids false sharing
    Item item{};
  };
  std::vector<Slot> slots(2 * get_thread_count());
  run_pipeline_stages(slots.size(), {[&](std::size_t slot) { return start(slots[slot].item); },
                                     [&](std::size_t slot) { work(slots[slot].item); },
                                     [&](std::size_t slot) { finish(slots[slot].item); }});
}

// Runs jobs asynchronously on other threads. Unlike in parallel_for(), a thread in wait() may run
// any pending task, including the jobs' nested loops, so it must not hold a lock.
class TaskGroup {
 public:
  TaskGroup();
  // Waits for all jobs and discards any exception.
  ~TaskGroup();

  void run(std::function<void()> job);
  // Waits for all jobs and rethrows the first exception.
  void wait();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;  // null while there are no jobs
};

// Like std::call_once, except that waiting threads help with the parallel loops of `job`.
class OnceFlag {
 public:
  OnceFlag();
  ~OnceFlag();

  template <typename Job>
  void run(Job job) {
    if (!is_done_.load(std::memory_order_acquire)) run_collaboratively(std::ref(job));
  }

 private:
  struct Impl;
  void run_collaboratively(const std::function<void()>& job);

  std::atomic<bool> is_done_ = false;
  std::unique_ptr<Impl> impl_;
};

// Thrown on cancellation. Not a std::exception, so that handlers of file or scorer errors skip it.
struct OperationCanceled {};

// Lets another thread cancel a job. Once `*requested` is true, the next iteration of any of the
// job's parallel loops throws OperationCanceled, so the job itself need not poll.
class CancellationToken {
 public:
  explicit CancellationToken(const std::atomic<bool>* requested) : requested_(requested) {}

  // Returns the token of the job that runs on this thread, to be passed to its helper threads.
  static CancellationToken current();

  // Runs `job` with this token as the current one. Throws if cancellation was already requested.
  void run(const std::function<void()>& job) const;

 private:
  const std::atomic<bool>* requested_;  // null if the job is not cancellable
};

}  // namespace lakelift
