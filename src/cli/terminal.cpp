#include "cli/terminal.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <system_error>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"

namespace lakelift {
namespace {

constexpr std::size_t kProgressBarWidth = 24;
constexpr std::chrono::milliseconds kRedrawInterval{60};

std::atomic<bool> interrupted = false;

std::string_view get_env(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no setenv() calls
  return value ? value : "";
}

Screen detect_screen(int descriptor) {
  winsize size{};
  if (!isatty(descriptor) || get_env("TERM") == "dumb" || ioctl(descriptor, TIOCGWINSZ, &size) != 0)
    return {};
  return {.color = get_env("NO_COLOR").empty(), .width = size.ws_col > 0 ? size.ws_col : 80U};
}

std::string repeat_string(std::string_view unit, std::size_t count) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += unit;
  return text;
}

// Ignores write errors, since there is nowhere left to report them.
void write_to_stderr(const std::string& text) {
  static_cast<void>(std::fputs(text.c_str(), stderr));
}

}  // namespace

Terminal::Terminal()
    : stdout_screen_(detect_screen(STDOUT_FILENO)), stderr_screen_(detect_screen(STDERR_FILENO)) {}

void Terminal::progress(std::string_view stage, std::size_t done, std::size_t total) {
  if (stderr_screen_.width == 0) return;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || Clock::now() < next_draw_) return;
  next_draw_ = Clock::now() + kRedrawInterval;

  const std::size_t length = stderr_screen_.width >= 64 ? kProgressBarWidth : 0;
  const std::size_t filled = length * std::min(done, total) / std::max<std::size_t>(total, 1);
  write_to_stderr(fmt::format(
      "\r{} {}{} {}/{}\x1b[K", stderr_screen_.stylize(TextStyle::bold, fmt::format("{:>9}", stage)),
      stderr_screen_.stylize(TextStyle::success, repeat_string("━", filled)),
      stderr_screen_.stylize(TextStyle::dim, repeat_string("─", length - filled)),
      format_integer(done), format_integer(total)));
  progress_visible_ = true;
}

bool Terminal::stop_requested() {
  std::call_once(sigint_handler_flag_, [] {
    struct sigaction action{};
    action.sa_handler = [](int) { interrupted = true; };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    sigaction(SIGINT, &action, nullptr);
  });
  return interrupted;
}

void Terminal::notice(std::string_view message) {
  print_message(TextStyle::warning, "note:", message);
}

void Terminal::error(std::string_view message) {
  print_message(TextStyle::error, "error:", message);
}

void Terminal::print(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  clear_progress();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write the result");
}

void Terminal::print_message(TextStyle style, std::string_view label, std::string_view message) {
  const std::scoped_lock lock(mutex_);
  clear_progress();
  write_to_stderr(stderr_screen_.stylize(style, label) + ' ' + sanitize(message, true) + '\n');
}

void Terminal::clear_progress() {
  if (progress_visible_) write_to_stderr("\r\x1b[K");
  progress_visible_ = false;
}

}  // namespace lakelift
