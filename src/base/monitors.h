#pragma once

#include <atomic>
#include <chrono>
#include <optional>

#include "lakelift/monitor.h"

namespace lakelift {

// Returns a shared monitor that ignores all reports and never requests a stop.
inline Monitor& get_null_monitor() {
  static Monitor monitor;
  return monitor;
}

// Forwards every call to `parent`, which must outlive it. A base for monitors that change one call.
class ForwardingMonitor : public Monitor {
 public:
  explicit ForwardingMonitor(Monitor& parent) : parent_(parent) {}

  void progress(std::string_view stage, std::size_t done, std::size_t total) override {
    parent_.progress(stage, done, total);
  }
  void notice(std::string_view message) override { parent_.notice(message); }
  bool stop_requested() override { return parent_.stop_requested(); }

  Monitor& parent() const { return parent_; }

 private:
  Monitor& parent_;
};

// Also requests a stop once `timeout_seconds` have passed since construction.
class DeadlineMonitor : public ForwardingMonitor {
 public:
  DeadlineMonitor(Monitor& monitor, std::optional<double> timeout_seconds)
      : ForwardingMonitor(monitor), timeout_seconds_(timeout_seconds) {}

  bool stop_requested() override {
    if (parent().stop_requested()) return true;
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    if (timeout_seconds_ && elapsed.count() >= *timeout_seconds_) timed_out_ = true;
    return timed_out_;
  }

  // Returns whether stop_requested() has ever returned true because of the timeout.
  bool timed_out() const { return timed_out_; }

 private:
  std::optional<double> timeout_seconds_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<bool> timed_out_ = false;
};

}  // namespace lakelift
