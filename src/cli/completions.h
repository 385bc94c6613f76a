#pragma once

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace lakelift {

// Adds the command `completions SHELL`, which prints a completion script for the commands and flags
// of `app`. Like --help, it ends parsing by throwing CLI::Success.
void add_completions_command(CLI::App& app);

}  // namespace lakelift
