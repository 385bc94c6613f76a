#include <csignal>
#include <exception>
#include <filesystem>

#include <unistd.h>

#include "cli/commands.h"
#include "lakelift/error.h"

namespace {

bool needs_cluster(const lakelift::CommandLineOptions& args) {
  using enum lakelift::Command;
  return !args.scheduler.empty() && args.command != apply && args.command != sql &&
         args.command != inspect;
}

// Replaces this process with the lakelift-dask Python script, which pip installs next to it.
[[noreturn]] void exec_dask_script(char** argv) {
  const char* script = "lakelift-dask";
  ::execv(std::filesystem::read_symlink("/proc/self/exe").replace_filename(script).c_str(), argv);
  ::execvp(script, argv);
  throw lakelift::InputError("--scheduler needs the Python package, with Dask",
                             {"try: pip install '.[dask]' in a clone of lakelift"});
}

}  // namespace

int main(int argc, char** argv) {
  // Make a write past the file size limit fail with an error, so that temporary files are removed.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));

  lakelift::Terminal terminal;
  try {
    const auto args = lakelift::parse_flags(argc, argv);
    if (args && needs_cluster(*args)) exec_dask_script(argv);
    if (args) run_command(*args, terminal);
    return 0;
  } catch (const std::exception&) {
    return report_failure(terminal);
  }
}
