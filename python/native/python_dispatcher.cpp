#include "python_dispatcher.h"

#include <chrono>
#include <thread>
#include <utility>

#include "base/parallel.h"

namespace lakelift {
namespace {

constexpr std::chrono::milliseconds kSignalPollInterval{50};

// Thrown to unwind the job once a Python exception is pending.
class JobCanceled : public std::exception {};

}  // namespace

void PythonDispatcher::run_on_new_thread(const std::function<void()>& job) {
  finished_ = false;
  has_python_error_ = false;
  std::exception_ptr failure;
  std::thread worker([&] {
    try {
      CancellationToken(&has_python_error_).run(job);
    } catch (...) {
      failure = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    finished_ = true;
    condition_.notify_one();
  });
  while (process_next_request()) {
  }
  worker.join();
  // A retained error would form a cycle with this object's owner, through its traceback.
  if (python_error_) std::rethrow_exception(std::exchange(python_error_, nullptr));
  if (failure) std::rethrow_exception(failure);
}

// Returns false once the job has finished.
bool PythonDispatcher::process_next_request() {
  std::optional<Request> request;
  {
    const nb::gil_scoped_release released;
    std::unique_lock lock(mutex_);
    condition_.wait_for(lock, kSignalPollInterval, [&] { return finished_ || !requests_.empty(); });
    if (finished_) return false;
    if (!requests_.empty()) {
      request = std::move(requests_.front());
      requests_.pop_front();
    }
  }
  try {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!python_error_) report_progress();
    if (!python_error_ && request) (*request->task)();
  } catch (const std::exception&) {
    python_error_ = std::current_exception();
    has_python_error_ = true;
  }
  if (request) request->completion.set_value();
  return true;
}

void PythonDispatcher::report_progress() {
  std::unique_lock lock(mutex_);
  const std::optional<Progress> latest = std::exchange(pending_progress_, std::nullopt);
  lock.unlock();
  if (!latest) return;
  const auto& [stage, done, total] = *latest;
  on_progress_(to_python_str(stage), done, total);
}

void PythonDispatcher::call_and_wait(const std::function<void()>& task) {
  std::unique_lock lock(mutex_);
  const std::future<void> completion =
      requests_.emplace_back(Request{&task}).completion.get_future();
  condition_.notify_one();
  lock.unlock();
  completion.wait();
  throw_if_canceled();
}

void PythonDispatcher::progress(std::string_view stage, std::size_t done, std::size_t total) {
  throw_if_canceled();
  if (on_progress_.is_none()) return;
  const std::scoped_lock lock(mutex_);
  pending_progress_.emplace(stage, done, total);
}

void PythonDispatcher::notice(std::string_view message) {
  call_and_wait([&] {
    const nb::object logger = nb::module_::import_("logging").attr("getLogger")("lakelift");
    logger.attr("warning")("%s", to_python_str(message));
  });
}

// Throws rather than returning true: a stopped search would still compute and write a result.
bool PythonDispatcher::stop_requested() {
  throw_if_canceled();
  return false;
}

void PythonDispatcher::throw_if_canceled() const {
  if (has_python_error_) throw JobCanceled();
}

nb::str to_python_str(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), text.size(), "replace");
  if (!decoded) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

}  // namespace lakelift
