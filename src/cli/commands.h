#pragma once

#include "cli/flags.h"
#include "cli/terminal.h"

// The executable's entry points. With --scheduler, the lakelift-dask script calls them instead.

namespace lakelift {

// Runs the command in `args`, writes the requested output files and prints the result.
void run_command(const CommandLineOptions& args, Terminal& terminal);

// Prints the current exception and returns its exit status. Call only from a catch block.
int report_failure(Terminal& terminal);

}  // namespace lakelift
