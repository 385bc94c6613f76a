#include "cli/commands.h"

#include <array>
#include <exception>
#include <new>
#include <stdexcept>

#include "api/option_values.h"
#include "lakelift/error.h"
#include "lakelift/json.h"
#include "lakelift/lake.h"
#include "lakelift/report.h"
#include "report/summary_text.h"
#include "report/text.h"

namespace lakelift {
namespace {

CatalogResult run_catalog(const Lake& lake, const CommandLineOptions& args) {
  lake.check_outputs({}, {}, {}, args.report);
  CatalogResult result = lake.catalog();
  if (!args.report.empty()) lake.write_text(to_html(result), args.report);
  return result;
}

JoinsResult run_joins(const Lake& lake, const CommandLineOptions& args) {
  const Table table = lake.read(args.table);
  JoinsOptions options = args.joins;
  options.key = split_key_names(args.key, table);
  return lake.joins(table, options);
}

CorrelateResult run_correlate(const Lake& lake, const CommandLineOptions& args) {
  lake.check_outputs(args.output, {}, std::array{args.table});
  const Table table = lake.read(args.table);
  CorrelateOptions options = args.correlate;
  options.key = split_key_names(args.key, table);
  CorrelateResult result = lake.correlate(table, options);
  if (!args.output.empty()) lake.write(result.table, args.output);
  return result;
}

DiscoverResult run_discover(const Lake& lake, const CommandLineOptions& args) {
  lake.check_outputs(args.output, args.recipe, std::array{args.table, args.entities}, args.report);
  const Table table = lake.read(args.table);
  DiscoverOptions options = args.discover;
  options.key = split_key_names(args.key, table);
  if (!args.entities.empty()) options.linking.entities = lake.read(args.entities);
  DiscoverResult result = lake.discover(table, options);
  if (!args.output.empty()) lake.write(result.table, args.output);
  if (!args.recipe.empty()) lake.write(result.recipe, args.recipe);
  if (!args.report.empty()) lake.write_text(to_html(result), args.report);
  return result;
}

ApplyResult run_apply(const Lake& lake, const CommandLineOptions& args) {
  lake.check_outputs(args.output, {}, std::array{args.table, args.recipe});
  const Recipe recipe = Recipe::load(args.recipe);
  ApplyResult result = lake.apply(recipe, lake.read(args.table), args.apply);
  lake.write(result.table, args.output);
  return result;
}

SqlResult run_sql(const Lake& lake, const CommandLineOptions& args) {
  lake.check_outputs({}, args.output, std::array{args.recipe});
  SqlResult result{lake.to_sql(Recipe::load(args.recipe), args.sql_table), args.output};
  if (!args.output.empty()) lake.write_text(result.sql, args.output);
  return result;
}

}  // namespace

void run_command(const CommandLineOptions& args, Terminal& terminal) {
  const auto make_lake = [&] { return Lake(args.lake, args.lake_options, &terminal); };
  const auto print = [&](const auto& result) {
    terminal.print(args.json ? to_json(result) + '\n' : to_text(result, terminal.output_screen()));
  };
  switch (args.command) {
    case Command::index:
      print(make_lake().index());
      break;
    case Command::inspect:
      print(inspect(args.lake, args.lake_options, &terminal));
      break;
    case Command::catalog:
      print(run_catalog(make_lake(), args));
      break;
    case Command::joins:
      print(run_joins(make_lake(), args));
      break;
    case Command::correlate:
      print(run_correlate(make_lake(), args));
      break;
    case Command::discover: {
      const DiscoverResult result = run_discover(make_lake(), args);
      // The text output has this sentence itself.
      if (args.json && result.time && result.time->inferred)
        terminal.notice(describe_time(*result.time));
      print(result);
      if (!result.failure.empty()) throw std::runtime_error(result.failure);
      break;
    }
    case Command::apply:
      print(run_apply(make_lake(), args));
      break;
    case Command::sql:
      print(run_sql(make_lake(), args));
      break;
  }
}

int report_failure(Terminal& terminal) {
  try {
    throw;
  } catch (const InputError& error) {
    terminal.error(error.what());
    return 2;
  } catch (const std::bad_alloc&) {
    terminal.error("out of memory\n  try: a lower --memory, or fewer --threads");
  } catch (const std::exception& error) {
    terminal.error(error.what());
  }
  return 1;
}

}  // namespace lakelift
