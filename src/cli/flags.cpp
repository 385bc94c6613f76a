#include "cli/flags.h"

#include <array>
#include <functional>
#include <string_view>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "api/option_values.h"
#include "cli/completions.h"
#include "io/table_format.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

// Returns a validator that rejects a value if `check` throws InputError for it.
CLI::Validator make_validator(const std::function<void(std::string_view)>& check) {
  const auto get_error = [check](const std::string& text) -> std::string {
    try {
      check(text);
      return "";
    } catch (const InputError& error) {
      return error.what();
    }
  };
  return {get_error, ""};
}

// Adds an option or a positional argument. `type` is the value's placeholder in --help.
template <typename Value>
CLI::Option* add_value(CLI::App& app, const char* flag, const char* type, Value& value,
                       const std::string& help) {
  return app.add_option(flag, value, help)->type_name(type);
}

// Adds a numeric option, which is checked against the minimum for `flag`.
template <typename Number>
CLI::Option* add_number(CLI::App& app, const char* flag, Number& value, const char* help) {
  return add_value(app, flag, "N", value, help)
      ->check(make_validator(std::bind_front(check_option_minimum, flag)))
      ->capture_default_str();
}

// Adds an option whose text `parse` converts to `value`.
template <typename Value, typename Parsed>
CLI::Option* add_parsed_option(CLI::App& app, const char* flag, Value& value,
                               Parsed (*parse)(std::string_view), const char* help) {
  const auto set = [&value, parse](const std::string& text) { value = parse(text); };
  return app.add_option_function<std::string>(flag, set, help)->check(make_validator(parse));
}

// Adds an option that takes one value per occurrence, since CLI11 would parse [kg] as a list.
void add_repeatable(CLI::App& app, const char* flag, const char* type,
                    std::vector<std::string>& values, const char* help) {
  const auto add = [&values](const std::string& value) { values.push_back(value); };
  app.add_option_function<std::string>(flag, add, help)->trigger_on_parse()->type_name(type);
}

void add_common_options(CLI::App& app, CommandLineOptions& args) {
  LakeOptions& options = args.lake_options;
  app.option_defaults()->group("COMMON OPTIONS");
  add_value(app, "--index", "DIR", options.index,
            "A directory or s3:// URL for the index [default: your cache]");
  add_repeatable(app, "--exclude", "GLOB", options.exclude,
                 "Leave out these lake tables; * crosses /");
  const auto set_encodings = [&](const std::vector<std::string>& rules) {
    for (const std::string& rule : rules) options.encodings.push_back(parse_encoding_rule(rule));
  };
  app.add_option_function<std::vector<std::string>>("--encoding", set_encodings,
                                                    "The encoding of files that are not UTF-8")
      ->type_name("[GLOB=]NAME")
      ->allow_extra_args(false);
  add_value(app, "--catalog", "FILE", options.catalog,
            "Corrections to what `lakelift catalog` infers, as JSON");
  add_number(app, "--threads", options.threads, "Use at most this many [default: every core]")
      ->default_str("");
  add_parsed_option(app, "--memory", options.memory, parse_byte_size,
                    "For reading the lake's files, as in 512MB or 4GB")
      ->type_name("SIZE");
  add_value(app, "--scheduler", "ADDRESS", args.scheduler, "Index and search on this Dask cluster");
  app.add_flag("--json", args.json, "Print one JSON object");
}

void add_recipe_argument(CLI::App& app, CommandLineOptions& args) {
  add_value(app, "RECIPE", "", args.recipe, "What `discover --recipe` wrote")->required();
}

void add_lake_option(CLI::App& app, CommandLineOptions& args) {
  add_value(app, "--lake", "DIR", args.lake, "The directory of tables, or s3://bucket/prefix")
      ->required();
}

void add_table_and_lake(CLI::App& app, CommandLineOptions& args) {
  add_value(app, "TABLE", "", args.table, "Your table: " + describe_formats())->required();
  add_lake_option(app, args);
}

CLI::Option* add_key_option(CLI::App& app, CommandLineOptions& args, const char* help) {
  return add_value(app, "--key", "COL[,COL]", args.key, help);
}

CLI::Option* add_output_option(CLI::App& app, CommandLineOptions& args) {
  return add_value(app, "--output", "FILE", args.output,
                   "Write your table and the new columns (.csv, .tsv or .parquet)");
}

void define_index(CLI::App& app, CommandLineOptions& args) {
  app.description("Build or refresh a lake's index; queries do so by themselves");
  add_value(app, "LAKE", "", args.lake, "The directory of tables, or s3://bucket/prefix")
      ->required();
  app.footer(R"(EXAMPLES:
  lakelift index open-data/
  lakelift index open-data/ --encoding 'legacy/*=windows-1252' --memory 1GB)");
}

void define_inspect(CLI::App& app, CommandLineOptions& args) {
  app.description("Show how a file or a whole lake is read, and what is skipped");
  add_value(app, "PATH", "", args.lake, "A file or a directory")->required();
  app.footer(R"(EXAMPLES:
  lakelift inspect open-data/income.csv
  lakelift inspect open-data/ --json)");
}

void define_catalog(CLI::App& app, CommandLineOptions& args) {
  app.description("Show each table's key, time and column roles, and the foreign keys");
  add_value(app, "LAKE", "", args.lake, "The directory of tables, or s3://bucket/prefix")
      ->required();
  add_value(app, "--report", "FILE", args.report, "Write a schema diagram as one HTML page");
  app.footer(R"(--catalog takes any part of what --json prints, and overrides inference.

EXAMPLES:
  lakelift catalog warehouse/ --report schema.html
  lakelift catalog warehouse/ --catalog corrections.json --json)");
}

void define_joins(CLI::App& app, CommandLineOptions& args) {
  app.description("List the lake's tables that join yours");
  add_table_and_lake(app, args);
  add_key_option(app, args, "The key to join on [default: try each column]");
  add_number(app, "--top", args.joins.top, "How many joins to list");
  app.footer(R"(EXAMPLES:
  lakelift joins homes.csv --lake open-data/
  lakelift joins homes.csv --lake open-data/ --key county,state --top 5)");
}

void define_correlate(CLI::App& app, CommandLineOptions& args) {
  CorrelateOptions& options = args.correlate;
  app.description("Rank the joinable columns by their correlation with a target");
  add_table_and_lake(app, args);
  add_key_option(app, args, "The key to join on")->required();
  add_value(app, "--target", "COL", options.target, "The numeric column to correlate with")
      ->required();
  add_number(app, "--top", options.top, "How many columns to give");
  add_number(app, "--tables", options.tables, "How many of the best-joining tables to look in");
  add_number(app, "--min-match", options.min_match, "The fraction of rows a column must cover")
      ->type_name("FRACTION");
  add_output_option(app, args);
  app.footer(R"(EXAMPLES:
  lakelift correlate homes.csv --lake open-data/ --key zip --target price
  lakelift correlate homes.csv --lake open-data/ --key zip --target price \
      --top 3 --output wider.csv)");
}

// Adds the `discover` flags that select and configure the objective.
void add_goal_options(CLI::App& app, CommandLineOptions& args) {
  DiscoverOptions& options = args.discover;
  app.option_defaults()->group("PREDICTION OPTIONS");
  PredictionOptions& prediction = options.prediction;
  add_value(app, "--metric", "NAME", prediction.metric,
            "r2, mae or rmse; f1_macro, accuracy, auc or log_loss [default: the first]");
  add_value(app, "--model", "NAME", prediction.model, "boosting or forest")->capture_default_str();
  add_value(app, "--sensitive", "COL", prediction.sensitive,
            "Use neither this column nor its proxies, and report the disparity");
  add_number(app, "--max-association", prediction.max_association,
             "A column with a higher association with the sensitive one is a proxy")
      ->type_name("R");

  app.option_defaults()->group("OTHER GOALS");
  GoalOptions& goal = options.goal;
  add_value(app, "--goal", "NAME", goal.name,
            "prediction, what-if, how-to, clustering or linking [default: prediction]");
  add_value(app, "--command", "CMD", goal.command,
            "Raise the score that this prints for the CSV file named by its last argument");
  add_number(app, "--command-seconds", goal.command_seconds, "The timeout of one run")
      ->type_name("S");
  add_number(app, "--batch", goal.batch, "How many runs may go at once [default: 4]");
  add_number(app, "--min-gain", goal.min_gain, "What a column must add to the command's score")
      ->type_name("SCORE");
  add_number(app, "--clusters", options.clustering.clusters, "For clustering: how many");

  LinkingOptions& linking = options.linking;
  add_value(app, "--link", "COL", linking.column, "For linking: your column of names");
  add_value(app, "--entities", "FILE", args.entities,
            "For linking: the table of what they may name");
  add_value(app, "--entity-name", "COL", linking.entity_name,
            "Its names [default: as --link, or \"name\"]");
  add_value(app, "--entity-id", "COL", linking.entity_id, "Its ids [default: the first column]");
}

void define_discover(CLI::App& app, CommandLineOptions& args) {
  DiscoverOptions& options = args.discover;
  app.description("Add the few columns that help to predict a target");
  add_table_and_lake(app, args);
  add_value(app, "--target", "COL", options.target,
            "The column to predict [needed unless there is another goal]");
  add_parsed_option(app, "--task", options.task, parse_task,
                    "regression or classification [default: by the target]")
      ->type_name("KIND");
  add_key_option(app, args, "The key to join on [default: try each column]");
  add_repeatable(app, "--ignore", "COL", options.ignore,
                 "A column that won't be known when predicting");
  add_value(app, "--group", "COL", options.group,
            "Keep each group's rows on one side of every split");
  add_value(app, "--time", "COL", options.time,
            "Split by this date or year, and join point-in-time: no later lake row");
  app.add_flag("--no-time", options.no_time,
               "Your rows are no forecast: use lake rows later than their dates too");
  add_value(app, "--lag", "DURATION", options.lag,
            "With --time: how late lake rows are published, as in 30d");
  add_value(app, "--joins", "KIND[,KIND]", options.joins,
            "The kinds of join to try, such as exact [default: all]")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_repeatable(app, "--allow", "GLOB", options.allow,
                 "Use these tables even if they hold the target");
  add_repeatable(app, "--reject", "TABLE:COLUMN", options.reject,
                 "Leave out this column of the lake");
  app.add_flag("--unions", options.unions, "Also add rows that help, from tables like yours");
  add_output_option(app, args);
  add_value(app, "--recipe", "FILE", args.recipe, "Write the joins, for `lakelift apply`");
  add_value(app, "--report", "FILE", args.report, "Write the findings as one HTML page");

  add_goal_options(app, args);

  app.option_defaults()->group("SEARCH OPTIONS");
  add_number(app, "--max-columns", options.max_columns, "Add at most this many columns");
  add_number(app, "--max-queries", options.max_queries, "Score at most this many sets of columns");
  add_number(app, "--max-seconds", options.max_seconds, "Stop searching after this long")
      ->type_name("S");
  add_value(app, "--until", "SCORE", options.until, "Stop at this score (METAM's theta)");
  add_value(app, "--strategy", "NAME", options.strategy,
            "auto, metam, or a baseline: mw, overlap, uniform, iarda or join-all")
      ->capture_default_str();
  add_number(app, "--tau", options.tau, "Candidates tried in a round [default: by the budget]");
  add_number(app, "--epsilon", options.epsilon, "The radius of a cluster of similar candidates")
      ->type_name("R");
  app.add_flag_callback(
      "--semantic", [&] { options.semantic = options.semantic.value_or(""); },
      "Also rank by the semantic similarity of names; downloads a 90 MB model once");
  add_value(app, "--semantic-model", "DIR", options.semantic,
            "The same, with the ONNX model in this directory");
  add_number(app, "--seed", options.seed, "Another seed gives another split and search");
  app.footer(R"(Rows with an empty target are the rows to predict. Ctrl-C ends the search with
its best answer so far.

EXAMPLES:
  lakelift discover homes.csv --lake open-data/ --target price
  lakelift discover homes.csv --lake open-data/ --target price --group city \
      --output wider.csv --recipe homes.json
  lakelift discover homes.csv --lake open-data/ --command 'python score.py')");
}

void define_apply(CLI::App& app, CommandLineOptions& args) {
  app.description("Apply a recipe's joins to new rows");
  add_recipe_argument(app, args);
  add_table_and_lake(app, args);
  add_output_option(app, args)->required();
  add_parsed_option(app, "--on-drift", args.apply.on_drift, parse_on_drift,
                    "If a lake table no longer fits the recipe: error or warn [default: error]")
      ->type_name("ACTION");
  app.footer(R"(EXAMPLE:
  lakelift apply homes.json new-homes.csv --lake open-data/ --output wider.csv)");
}

void define_sql(CLI::App& app, CommandLineOptions& args) {
  app.description("Write a recipe as SQL, for DuckDB to run without lakelift");
  add_recipe_argument(app, args);
  add_lake_option(app, args);
  add_value(app, "--table", "NAME", args.sql_table,
            "The table or view in DuckDB that has your rows")
      ->capture_default_str();
  add_value(app, "--output", "FILE", args.output, "Write the SQL here [default: print it]");
  app.footer(R"(EXAMPLE:
  lakelift sql homes.json --lake open-data/ --table new_homes --output homes.sql)");
}

struct CommandDefinition {
  const char* name;
  Command command;
  void (*define)(CLI::App&, CommandLineOptions&);
};

constexpr std::array kCommands{
    CommandDefinition{"discover", Command::discover, define_discover},
    CommandDefinition{"apply", Command::apply, define_apply},
    CommandDefinition{"sql", Command::sql, define_sql},
    CommandDefinition{"joins", Command::joins, define_joins},
    CommandDefinition{"correlate", Command::correlate, define_correlate},
    CommandDefinition{"catalog", Command::catalog, define_catalog},
    CommandDefinition{"index", Command::index, define_index},
    CommandDefinition{"inspect", Command::inspect, define_inspect},
};

}  // namespace

std::optional<CommandLineOptions> parse_flags(int argc, const char* const* argv) {
  CLI::App app("Find the columns in a directory of files that help to predict yours.", "lakelift");
  app.set_version_flag("--version", "lakelift " LAKELIFT_VERSION, "Print the version and exit");
  app.require_subcommand(0, 1);
  app.get_formatter()->enable_footer_formatting(false);
  app.get_formatter()->column_width(32);
  app.get_formatter()->right_column_width(66);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.group("COMMANDS");

  CommandLineOptions args;
  for (const CommandDefinition& definition : kCommands) {
    CLI::App& command = *app.add_subcommand(definition.name);
    command.callback([&] { args.command = definition.command; });
    definition.define(command, args);
    add_common_options(command, args);
  }
  add_completions_command(app);
  app.footer(R"(EXAMPLES:
  lakelift discover homes.csv --lake open-data/ --target price --recipe homes.json
  lakelift apply homes.json new-homes.csv --lake open-data/ --output wider.csv
  lakelift discover --help)");

  const auto make_error = [&](const std::string& cause) {
    const auto subcommands = app.get_subcommands();
    return InputError(cause,
                      {fmt::format("try: lakelift {}--help",
                                   subcommands.empty() ? "" : subcommands[0]->get_name() + ' ')});
  };
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw make_error(error.what());
  }
  if (app.get_subcommands().empty())
    throw make_error(
        "name a command: discover, apply, sql, joins, correlate, catalog, index or inspect");
  return args;
}

}  // namespace lakelift
