#pragma once

#include <cstddef>
#include <string_view>

namespace lakelift {

// Receives progress reports from long operations, and can cancel them. The base class ignores
// reports and never requests a stop. Methods are called concurrently from many threads.
class Monitor {
 public:
  virtual ~Monitor() = default;

  // Reports that `done` of at most `total` steps of `stage` are finished.
  virtual void progress(std::string_view /*stage*/, std::size_t /*done*/, std::size_t /*total*/) {}

  // Reports a non-fatal warning for the user.
  virtual void notice(std::string_view /*message*/) {}

  // Polled during a search. If it returns true, the search ends with its best result so far.
  virtual bool stop_requested() { return false; }
};

}  // namespace lakelift
