#pragma once

#include <functional>
#include <string>
#include <vector>

namespace lakelift {

struct ProcessResult {
  bool was_stopped = false;  // killed because `should_stop` returned true
  int exit_code = 0;
  int signal = 0;  // the terminating signal, or 0
  // The last 16 kB of each stream.
  std::string stdout_text;
  std::string stderr_text;
};

// Runs the program at the path `argv[0]` in a new process group, with /dev/null as stdin,
// until it exits or `should_stop` returns true. The group is killed on return, and also if this
// process dies for any reason. Thread-safe. Throws std::system_error.
ProcessResult run_process(std::vector<std::string> argv, const std::function<bool()>& should_stop);

}  // namespace lakelift
