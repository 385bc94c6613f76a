#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include <nanobind/nanobind.h>

#include "lakelift/monitor.h"

namespace lakelift {

namespace nb = nanobind;

// Runs a job on other threads while the calling Python thread waits without the GIL, checks for
// Ctrl-C, and executes the Python callbacks that the job requests. So the user's callables need not
// be thread-safe, and their exceptions stay on the Python thread.
class PythonDispatcher : public Monitor {
 public:
  // `on_progress` is None or takes the arguments of progress(). It must outlive this object.
  explicit PythonDispatcher(nb::handle on_progress = nb::none()) : on_progress_(on_progress) {}

  // Runs `job` and returns its result. Requires the GIL, and that no other job is running. The
  // first Python exception, including KeyboardInterrupt, cancels `job` and is rethrown.
  template <typename Job, typename Result = std::invoke_result_t<Job>>
  Result run(const Job& job) {
    if constexpr (std::is_void_v<Result>) {
      run_on_new_thread(job);
    } else {
      std::optional<Result> result;
      run_on_new_thread([&] { result = job(); });
      return std::move(*result);
    }
  }

  // Runs `task` on the Python thread and waits for it. Call from the job's threads.
  void call_and_wait(const std::function<void()>& task);

  void progress(std::string_view stage, std::size_t done, std::size_t total) override;
  // Logs `message` as a warning on the Python logger "lakelift".
  void notice(std::string_view message) override;
  bool stop_requested() override;

 private:
  struct Request {
    const std::function<void()>* task;
    std::promise<void> completion;
  };
  using Progress = std::tuple<std::string, std::size_t, std::size_t>;

  void run_on_new_thread(const std::function<void()>& job);
  bool process_next_request();
  void report_progress();
  void throw_if_canceled() const;

  nb::handle on_progress_;
  std::exception_ptr python_error_;
  std::atomic<bool> has_python_error_ = false;

  std::mutex mutex_;
  std::condition_variable condition_;
  std::deque<Request> requests_;
  std::optional<Progress> pending_progress_;
  bool finished_ = false;
};

// Decodes `text` for display, replacing invalid UTF-8, which a file path may contain.
nb::str to_python_str(std::string_view text);

}  // namespace lakelift
