#pragma once

#include <chrono>
#include <cstddef>
#include <mutex>
#include <string_view>

#include "lakelift/monitor.h"
#include "report/screen.h"

namespace lakelift {

// The process's standard streams. Results go to stdout; notices and errors go to stderr, as does a
// progress bar if stderr is a terminal.
//
// Once a search has started, the first SIGINT asks it to stop. Any other terminates the process.
class Terminal : public Monitor {
 public:
  Terminal();

  void progress(std::string_view stage, std::size_t done, std::size_t total) override;
  void notice(std::string_view message) override;
  bool stop_requested() override;

  const Screen& output_screen() const { return stdout_screen_; }
  // Writes `text` to stdout. Throws std::system_error on failure.
  void print(std::string_view text);
  void error(std::string_view message);

 private:
  using Clock = std::chrono::steady_clock;

  void print_message(TextStyle style, std::string_view label, std::string_view message);
  void clear_progress();

  Screen stdout_screen_;
  Screen stderr_screen_;
  std::mutex mutex_;
  std::once_flag sigint_handler_flag_;
  // The initial delay suppresses the progress bar for short operations.
  Clock::time_point next_draw_ = Clock::now() + std::chrono::milliseconds(200);
  bool progress_visible_ = false;
};

}  // namespace lakelift
