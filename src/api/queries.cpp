// The Lake methods that need only index lookups: index(), joins() and correlate().

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "api/lake_context.h"
#include "api/parameters.h"
#include "base/parallel.h"
#include "correlation/top_correlated.h"
#include "execution/augment.h"
#include "join_discovery/discover_joins.h"
#include "lakelift/error.h"
#include "ml/target.h"
#include "plan/description.h"

namespace lakelift {
namespace {

std::vector<std::size_t> resolve_exact_key(const InputTable& table,
                                           std::span<const std::string> names) {
  std::vector<std::size_t> columns = resolve_key_columns(table, names);
  for (const std::size_t column : columns) check_key_column(table, column);
  return columns;
}

std::vector<double> read_rankable_target(const InputTable& table, std::size_t column,
                                         Monitor& monitor) {
  Target target = read_target(table, column, std::nullopt, kMinCorrelationRows, monitor);
  if (target.class_count > 2 && table.type(column).kind == ColumnKind::text) {
    throw InputError(fmt::format("cannot rank \"{}\": it is text with {} different values",
                                 table.names()[column], target.class_count),
                     {"try: a numeric target, or lakelift discover, which can classify"});
  }
  return std::move(target.values);
}

}  // namespace

IndexResult Lake::index() const {
  IndexResult result;
  context_->with_index([&](const Index& index) {
    result = {.tables = index.table_count(),
              .files_read = index.read_file_count(),
              .bytes = index.compute_size_bytes()};
    for (const auto& skipped : index.skipped_tables())
      result.skipped.push_back({skipped.name.label(), skipped.reason});
  });
  return result;
}

JoinsResult Lake::joins(const Table& table, const JoinsOptions& options) const {
  return context_->run_query([&](const ShardedIndex& shards) {
    const JoinDiscoveryOptions join_options{
        .key = options.key,
        .catalog = context_->make_catalog_settings(shards.index(), table.data().input.get())};
    const auto query = std::make_shared<const QueryTable>(table.data().input, join_options);
    const ShardedDiscovery discovery(shards, context_->make_table_filter(table), query,
                                     DiscoveryPurpose::listing);
    JoinsResult result;
    for (const ListedJoin& join : list_joins(discovery, options.top, context_->monitor)) {
      result.joins.push_back({to_public_joins(join.path), describe(join.path), join.overlap,
                              static_cast<double>(join.matched_rows) / table.rows()});
    }
    return result;
  });
}

CorrelateResult Lake::correlate(const Table& table, const CorrelateOptions& options) const {
  if (options.key.empty()) throw InputError("correlate needs a key", {"try: --key COL"});
  if (!(options.min_match >= 0 && options.min_match <= 1))
    throw InputError("--min-match must be a fraction from 0 to 1", {"try: 0.25 for 25%"});
  const InputTable& input = *table.data().input;
  CorrelationQuery query{.max_tables = options.tables, .max_columns = options.top};
  run_with_threads(context_->threads, [&] {
    parallel_for(2, [&](std::size_t step) {
      if (step == 0) {
        query.key = resolve_exact_key(input, options.key);
      } else {
        const std::size_t column = input.require_column(options.target, "correlate with");
        query.target = read_rankable_target(input, column, context_->monitor);
      }
    });
  });
  const auto labeled_count =
      std::ranges::count_if(query.target, [](double y) { return !std::isnan(y); });
  query.min_rows = std::max<std::size_t>(std::ceil(options.min_match * labeled_count - 1e-9),
                                         kMinCorrelationRows);

  return context_->run_query([&](const ShardedIndex& shards) {
    query.catalog = context_->make_catalog_settings(shards.index(), &input);
    const std::vector<CorrelatedColumn> top = find_top_correlated(
        shards.filter_tables(context_->make_table_filter(table)), table.data().input, query);
    std::vector<FeaturePlan> plans;
    plans.reserve(top.size());
    for (const CorrelatedColumn& column : top) plans.push_back(column.plan);
    const AugmentedTable augmented =
        augment_table(table, ProbeSideCache(input), plans, shards.index(), context_->monitor);
    CorrelateResult result{.table = augmented.table};
    for (std::size_t i = 0; i < top.size(); ++i) {
      const Correlation& correlation = top[i].correlation;
      result.columns.push_back({augmented.sources[i], correlation.coefficient, correlation.category,
                                correlation.row_count});
    }
    return result;
  });
}

}  // namespace lakelift
