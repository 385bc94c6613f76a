#include "base/parallel.h"

#include <algorithm>
#include <cstdint>
#include <exception>
#include <mutex>
#include <utility>

#include <boost/scope/scope_exit.hpp>
#include <oneapi/tbb/collaborative_call_once.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <sys/mman.h>

namespace lakelift {
namespace {

thread_local const std::atomic<bool>* current_cancel_flag = nullptr;

// True inside run_as_outermost(), except within the steps of a parallel loop.
thread_local bool is_outermost = false;

[[nodiscard]] auto set_outermost(bool value) {
  const bool previous = std::exchange(is_outermost, value);
  return boost::scope::scope_exit([previous] { is_outermost = previous; });
}

// Runs `job`, which must be the only source of tasks that this thread can steal. Its top-level
// loops then skip TBB task isolation, which would keep waiting threads from helping.
void run_as_outermost(const std::function<void()>& job) {
  const auto job_guard = set_outermost(true);
  job();
}

}  // namespace

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& step) {
  // Steps before a failed one still run, so the rethrown exception is independent of scheduling.
  std::atomic<std::size_t> first_failed = count;
  std::exception_ptr failure;
  std::mutex failure_mutex;
  const auto run_step = [&, token = CancellationToken::current()](std::size_t i) {
    const auto step_guard = set_outermost(is_outermost && count == 1);
    try {
      if (i < first_failed) token.run([&] { step(i); });
    } catch (...) {
      const std::scoped_lock lock(failure_mutex);
      if (i > first_failed) return;
      first_failed = i;
      failure = std::current_exception();
    }
  };
  if (count == 1) run_step(0);
  if (count > 1) {
    // An isolated context keeps a failure elsewhere from canceling this loop midway.
    tbb::task_group_context context(tbb::task_group_context::isolated);
    const auto loop = [&] { tbb::parallel_for(std::size_t{0}, count, run_step, context); };
    // Task isolation also keeps a thread from helping with nested loops. The outermost loop needs
    // none, because no unrelated tasks exist.
    if (is_outermost) {
      loop();
    } else {
      tbb::this_task_arena::isolate(loop);
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void run_with_threads(int max_threads, const std::function<void()>& job) {
  const int core_count = tbb::info::default_concurrency();
  const CancellationToken token = CancellationToken::current();
  tbb::task_arena arena(max_threads > 0 ? std::min(max_threads, core_count) : core_count);
  arena.execute([&] { token.run([&] { run_as_outermost(job); }); });
}

std::size_t get_thread_count() { return tbb::this_task_arena::max_concurrency(); }

void prefault_pages(void* memory, std::size_t bytes) {
  constexpr std::size_t kPageBytes = 4096;
  constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;
  if (bytes < 2 * kHugePageBytes) return;
  // Request huge pages (only a hint), which glibc's allocator, used by Python, does not do.
  const std::size_t padding = -reinterpret_cast<std::uintptr_t>(memory) % kPageBytes;
  madvise(static_cast<char*>(memory) + padding, bytes - kPageBytes, MADV_HUGEPAGE);
  auto* const start = static_cast<volatile char*>(memory);
  parallel_for(bytes / kHugePageBytes, [&](std::size_t i) {
    for (std::size_t offset = 0; offset < kHugePageBytes; offset += kPageBytes)
      start[i * kHugePageBytes + offset] = 0;
  });
}

void run_pipeline_stages(std::size_t slot_count, const PipelineStages& stages) {
  // An exception is stored with its item and rethrown only after all earlier items have finished.
  std::vector<std::exception_ptr> failures(slot_count);
  const auto run_guarded = [&, token = CancellationToken::current()](std::size_t slot, auto step) {
    try {
      if (!failures[slot]) token.run(step);
    } catch (...) {
      failures[slot] = std::current_exception();
    }
  };

  std::size_t started_count = 0;
  bool start_failed = false;
  const auto start = [&](tbb::flow_control& flow) {
    const std::size_t slot = started_count++ % slot_count;
    bool has_item = !start_failed;
    if (has_item) run_guarded(slot, [&] { has_item = stages.start(slot); });
    if (!has_item) flow.stop();
    start_failed = failures[slot] != nullptr;
    return slot;
  };
  const auto work = [&](std::size_t slot) {
    run_guarded(slot, [&] { stages.work(slot); });
    return slot;
  };
  const auto finish = [&](std::size_t slot) {
    run_guarded(slot, [&] { stages.finish(slot); });
    if (failures[slot]) std::rethrow_exception(failures[slot]);
  };

  using enum tbb::filter_mode;
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_pipeline(slot_count,
                           tbb::make_filter<void, std::size_t>(serial_in_order, start) &
                               tbb::make_filter<std::size_t, std::size_t>(parallel, work) &
                               tbb::make_filter<std::size_t, void>(serial_in_order, finish),
                           context);
  });
}

struct TaskGroup::Impl {
  // An isolated context keeps a failure elsewhere from silently canceling a job.
  tbb::task_group_context context{tbb::task_group_context::isolated};
  tbb::task_group jobs{context};
};

TaskGroup::TaskGroup() = default;

TaskGroup::~TaskGroup() {
  try {
    wait();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the exception being unwound takes precedence
  }
}

void TaskGroup::run(std::function<void()> job) {
  if (!impl_) impl_ = std::make_unique<Impl>();
  impl_->jobs.run([job = std::move(job), token = CancellationToken::current()] { token.run(job); });
}

void TaskGroup::wait() {
  if (const auto impl = std::move(impl_)) impl->jobs.wait();
}

struct OnceFlag::Impl : tbb::collaborative_once_flag {};

OnceFlag::OnceFlag() : impl_(std::make_unique<Impl>()) {}

OnceFlag::~OnceFlag() = default;

void OnceFlag::run_collaboratively(const std::function<void()>& job) {
  tbb::collaborative_call_once(*impl_, [&] { run_as_outermost(job); });
  is_done_.store(true, std::memory_order_release);
}

CancellationToken CancellationToken::current() { return CancellationToken(current_cancel_flag); }

void CancellationToken::run(const std::function<void()>& job) const {
  if (requested_ && *requested_)
    throw OperationCanceled();  // NOLINT(bugprone-std-exception-baseclass)
  const auto* const previous = std::exchange(current_cancel_flag, requested_);
  const boost::scope::scope_exit restore([previous] { current_cancel_flag = previous; });
  job();
}

}  // namespace lakelift
