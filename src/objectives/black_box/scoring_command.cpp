#include "objectives/black_box/scoring_command.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include <fmt/format.h>

#include "base/file.h"
#include "base/monitors.h"
#include "base/process.h"
#include "base/text.h"
#include "distributed/sharded_calls.h"
#include "io/csv/csv_writer.h"
#include "io/table_data.h"

namespace lakelift {
namespace {

constexpr std::size_t kMaxQuotedLines = 20;

// Returns the last non-blank lines. A carriage return, as in a progress bar, also ends a line.
std::vector<std::string_view> get_last_lines(std::string_view text, std::size_t max_lines) {
  std::vector<std::string_view> lines;
  while (!text.empty() && lines.size() < max_lines) {
    const std::size_t start = text.find_last_of("\r\n") + 1;
    if (!trim(text.substr(start)).empty()) lines.push_back(text.substr(start));
    text = text.substr(0, start == 0 ? 0 : start - 1);
  }
  std::ranges::reverse(lines);
  return lines;
}

std::optional<double> parse_score(std::string_view output) {
  const auto lines = get_last_lines(output, 1);
  if (lines.empty()) return std::nullopt;
  std::string_view line = trim(lines.back());
  consume_prefix(line, "+");
  double score = 0;
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), score);
  const bool is_whole_line = error == std::errc() && end == line.data() + line.size();
  return is_whole_line && std::isfinite(score) ? std::optional(score) : std::nullopt;
}

std::string quote_output(std::string_view title, std::string_view text) {
  std::string quoted;
  for (const std::string_view line : get_last_lines(text, kMaxQuotedLines))
    quoted += fmt::format("\n    {}", line);
  return quoted.empty() ? quoted : fmt::format("\n  {}:{}", title, quoted);
}

std::string format_failure(const ScoringCommand& command, const ProcessResult& run) {
  std::string cause = "printed no finite number as its last line";
  std::string_view remedy = "ending with the score alone on a line of standard output";
  if (run.was_stopped) {
    cause = fmt::format("ran past its time limit of {} s", command.timeout_seconds);
    remedy = "a higher --command-seconds";
  } else if (run.signal != 0 || run.exit_code != 0) {
    cause = run.signal != 0 ? fmt::format("was ended by signal {}", run.signal)
                            : fmt::format("failed with exit status {}", run.exit_code);
    remedy = "running it yourself, with the path of a CSV file as its last argument";
  }
  return fmt::format("the command {}\n  command: {}{}{}\n  try: {}", cause, command.command_line,
                     quote_output("its output", run.stdout_text),
                     quote_output("its errors", run.stderr_text), remedy);
}

// A file named table.csv in a temporary directory, which is removed with this object.
class TemporaryCsvFile {
 public:
  explicit TemporaryCsvFile(const Table& table) {
    AtomicFileWriter file(path());
    write_delimited(file, ',', *table.data().input, table.data().added, FormulaPolicy::keep);
    file.commit();
  }
  explicit TemporaryCsvFile(std::string_view text) {
    AtomicFileWriter file(path());
    file.write(text);
    file.commit();
  }

  std::filesystem::path path() const { return directory_.path() / "table.csv"; }

  std::string read_text() const {
    const File file = File::open_for_reading(path());
    return file.read_at(0, file.size());
  }

 private:
  TemporaryDirectory directory_;
};

QueryOutcome run_on_file(const ScoringCommand& command, const TemporaryCsvFile& file,
                         const std::string& directory, Monitor& monitor) {
  // The paths are positional parameters, so the shell never interprets their characters.
  const std::string script =
      fmt::format(R"(cd "$2" || exit; set -- "$1"; {} "$1")", trim(command.command_line));
  DeadlineMonitor deadline(monitor, command.timeout_seconds);
  const ProcessResult run =
      run_process({"/bin/sh", "-c", script, "lakelift", file.path().string(), directory},
                  [&] { return deadline.stop_requested(); });
  if (run.was_stopped && !deadline.timed_out()) return {};
  const std::optional<double> score = parse_score(run.stdout_text);
  if (run.was_stopped || run.signal != 0 || run.exit_code != 0 || !score)
    return {.error_message = format_failure(command, run)};
  return {.score = score};
}

// Runs the command on the CSV `text`, in `client_directory` if that exists on this worker.
QueryOutcome run_on_worker(const std::string& text, const ScoringCommand& command,
                           const std::string& client_directory) {
  const std::string directory = std::filesystem::is_directory(client_directory)
                                    ? client_directory
                                    : std::filesystem::current_path().string();
  QueryOutcome outcome =
      run_on_file(command, TemporaryCsvFile(text), directory, get_null_monitor());
  if (!outcome.error_message.empty())
    outcome.error_message += "\n  it ran on a worker, in " + directory;
  return outcome;
}

}  // namespace

std::vector<QueryOutcome> score_by_command(const ScoringCommand& command,
                                           const std::vector<Table>& tables, Cluster* cluster,
                                           Monitor& monitor) {
  std::vector<QueryOutcome> outcomes(tables.size());
  if (cluster && !monitor.stop_requested()) {
    std::vector<std::string> texts(tables.size());
    parallel_for(tables.size(),
                 [&](auto i) { texts[i] = TemporaryCsvFile(tables[i]).read_text(); });
    return map_on_cluster<&run_on_worker>(*cluster, texts, command,
                                          std::filesystem::current_path().string());
  }
  parallel_for(tables.size(), [&](std::size_t i) {
    if (!monitor.stop_requested())
      outcomes[i] = run_on_file(command, TemporaryCsvFile(tables[i]), ".", monitor);
  });
  return outcomes;
}

}  // namespace lakelift
