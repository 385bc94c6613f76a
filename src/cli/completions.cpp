#include "cli/completions.h"

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "report/screen.h"

namespace lakelift {
namespace {

enum class FlagValueKind { none, word, file, directory };

struct FlagCompletion {
  std::string name;  // without leading dashes
  std::string help;
  FlagValueKind value_kind;
};

struct CommandCompletion {
  std::string name;
  std::string help;
  std::vector<FlagCompletion> flags;
};

using CompletionSpec = std::vector<CommandCompletion>;

FlagValueKind get_value_kind(const CLI::Option& option) {
  if (option.get_items_expected_max() == 0) return FlagValueKind::none;
  if (option.get_type_name() == "FILE") return FlagValueKind::file;
  return option.get_type_name() == "DIR" ? FlagValueKind::directory : FlagValueKind::word;
}

CompletionSpec make_completion_spec(const CLI::App& app) {
  CompletionSpec spec;
  for (const CLI::App* command : app.get_subcommands({})) {
    spec.push_back({command->get_name(), command->get_description()});
    for (const CLI::Option* option : command->get_options()) {
      for (const std::string& name : option->get_lnames())
        spec.back().flags.push_back({name, option->get_description(), get_value_kind(*option)});
    }
  }
  return spec;
}

// Inserts a backslash before each character of `text` that is in `special`.
std::string escape_characters(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

// When the script yields no completions, bash falls back to file names.
std::string make_bash_script(const CompletionSpec& spec) {
  std::string commands;
  std::string cases;
  for (const CommandCompletion& command : spec) {
    commands += command.name + ' ';
    cases += fmt::format("      {}) words='", command.name);
    for (const FlagCompletion& flag : command.flags) cases += fmt::format(" --{}", flag.name);
    cases += "' ;;\n";
  }
  return fmt::format(R"(_lakelift() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  if ((COMP_CWORD == 1)); then
    words='{}--help --version'
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _lakelift lakelift
)",
                     commands, cases);
}

std::string make_zsh_script(const CompletionSpec& spec) {
  constexpr std::array kActions{"", ":value: ", ":file:_files", ":directory:_files -/"};
  std::string commands;
  std::string cases;
  for (const CommandCompletion& command : spec) {
    commands += fmt::format("    {}\n", quote_for_shell(command.name + ':' + command.help));
    cases += fmt::format("    {}) _arguments \\\n", command.name);
    for (const FlagCompletion& flag : command.flags) {
      const std::string argument =
          fmt::format("*--{}[{}]{}", flag.name, escape_characters(flag.help, "[]:\\"),
                      kActions[static_cast<std::size_t>(flag.value_kind)]);
      cases += fmt::format("      {} \\\n", quote_for_shell(argument));
    }
    cases += "      '*:file:_files' ;;\n";
  }
  return fmt::format(R"(#compdef lakelift
_lakelift() {{
  local -a commands=(
{}  )
  if ((CURRENT == 2)); then
    _describe command commands
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
if [[ $funcstack[1] == _lakelift ]]; then _lakelift "$@"; else compdef _lakelift lakelift; fi
)",
                     commands, cases);
}

std::string make_fish_script(const CompletionSpec& spec) {
  constexpr std::array kActions{"", " -x", " -r", " -x -a '(__fish_complete_directories)'"};
  const auto quote = [](std::string_view help) {
    return quote_for_shell(escape_characters(help, "\\"));
  };
  std::string script;
  for (const CommandCompletion& command : spec) {
    script += fmt::format("complete -c lakelift -f -n __fish_use_subcommand -a {} -d {}\n",
                          command.name, quote(command.help));
    for (const FlagCompletion& flag : command.flags) {
      script += fmt::format(
          "complete -c lakelift -n '__fish_seen_subcommand_from {}' -l {}{} -d {}\n", command.name,
          flag.name, kActions[static_cast<std::size_t>(flag.value_kind)], quote(flag.help));
    }
  }
  return script;
}

}  // namespace

void add_completions_command(CLI::App& app) {
  static const std::map<std::string, std::string (*)(const CompletionSpec&)> generators{
      {"bash", make_bash_script}, {"zsh", make_zsh_script}, {"fish", make_fish_script}};
  CLI::App& command = *app.add_subcommand("completions", "Print a script for tab completion");
  const CLI::Option* shell = command.add_option("SHELL", "bash, zsh or fish")
                                 ->check(CLI::IsMember({"bash", "zsh", "fish"}).description(""))
                                 ->required();
  command.footer(R"(EXAMPLES:
  source <(lakelift completions bash)
  lakelift completions fish > ~/.config/fish/completions/lakelift.fish)");
  command.callback([&app, shell] {
    fmt::print("{}", generators.at(shell->as<std::string>())(make_completion_spec(app)));
    throw CLI::Success();
  });
}

}  // namespace lakelift
