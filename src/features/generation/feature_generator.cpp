#include "features/generation/feature_generator.h"

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>
#include <utility>

#include <boost/unordered/unordered_flat_set.hpp>

#include "base/parallel.h"
#include "catalog/column_detection.h"
#include "execution/aggregate.h"
#include "execution/plan_tables.h"
#include "execution/unpivot.h"
#include "features/parameters.h"
#include "join_discovery/point_in_time.h"
#include "table/column_roles.h"

namespace lakelift {
namespace {

constexpr std::size_t kMinParallelCells = 200'000;

// Returns whether the requested aggregate `function` is meaningful for `column`.
bool is_applicable(Aggregate function, const ColumnInfo& column, bool is_id, bool is_one_to_many) {
  const bool is_time = detect_time_unit(column).has_value();
  const bool is_label = column.kind == ColumnKind::text || is_id;
  switch (function) {
    case Aggregate::mean:
    case Aggregate::latest:
      if (is_id && column.kind == ColumnKind::number) return false;  // an id is no quantity
      // Of a key's years, the minimum and maximum are meaningful, but the mean and latest are not.
      return !(is_one_to_many && is_time && column.kind == ColumnKind::number);
    case Aggregate::sum:
      return is_one_to_many && !is_label && !is_time;
    case Aggregate::min:
    case Aggregate::max:
      return is_one_to_many && !is_label;
    case Aggregate::distinct:
      return is_one_to_many && (is_label || is_time);
    case Aggregate::most_frequent:  // requested as `mean`
    case Aggregate::count:          // see generate_row_features()
    case Aggregate::distance:
      break;
  }
  return false;
}

bool is_feature_source(const ColumnInfo& column, const JoinPlan& join, const QueryTable& query) {
  if (!join.unpivot_pattern.empty()) return column.name == join.unpivot_pattern;
  // A column named after a period is dated by that period, so it is used through unpivoting.
  if (query.is_point_in_time() && get_unpivot_pattern(column.name)) return false;
  return column.distinct_count >= 2 && !column.order_is_ambiguous &&
         !is_lake_key(join.keys, column.name) && !is_row_number_column(column);
}

}  // namespace

// Generates the features of some columns of one joined table, which is either as stored or has one
// column family unpivoted. The arguments must outlive it.
class FeatureGenerator::TableGenerator {
 public:
  TableGenerator(const FeatureGenerator& parent, const JoinCandidate& source,
                 const TypedTable& lake, const JoinPlan& base, const TimeAlignment& alignment,
                 std::vector<std::size_t> columns)
      : parent_(parent),
        query_(parent.query_),
        source_(source),
        lake_(lake),
        base_(base),
        alignment_(alignment),
        columns_(std::move(columns)) {}

  // Appends the features to `batch`, and subtracts their memory from `bytes_left`.
  void generate_into(FeatureBatch& batch, TableJoin& join, GenerationDepth depth,
                     std::size_t& bytes_left) {
    for_each_aggregation_spec(
        query_, source_, base_, alignment_, lake_, join, depth,
        [&](AggregationSpec spec) { return prepare_spec(std::move(spec), join, bytes_left); });

    std::vector<std::vector<GeneratedFeature>> features(columns_.size() + 1);
    const auto run_task = [&](std::size_t i) {
      features[i] = i == 0 ? generate_row_features() : generate_column_features(columns_[i - 1]);
    };
    if (lake_.info().row_count * columns_.size() >= kMinParallelCells) {
      parallel_for(features.size(), run_task);
    } else {
      for (std::size_t i = 0; i < features.size(); ++i) run_task(i);
    }
    for (std::vector<GeneratedFeature>& task_features : features)
      std::ranges::move(task_features, std::back_inserter(batch.features));
  }

 private:
  struct PreparedSpec {
    AggregationSpec spec;
    JoinPath path;
    JoinResult joined;
    bool has_coverage;
    std::optional<CandidateBinner> binner{};
  };

  std::size_t get_min_rows() const { return kMinFeatureCoverage * query_.row_count(); }

  std::size_t get_min_rows(const JoinPlan& join) const {
    const bool is_direct_match =
        !join.keys.empty() && join.where.empty() && (!join.temporal || join.is_same_period());
    return is_direct_match ? std::min(get_min_rows(), kMinDirectMatchRows) : get_min_rows();
  }

  CandidateBinner make_binner(const RowGrouping& grouping,
                              std::span<const std::uint32_t> range_of_probe,
                              std::size_t range_count) const {
    const auto compute_salts = [&] { return compute_group_salts(grouping); };
    return {grouping, parent_.salts_.get(&grouping, compute_salts), range_of_probe, range_count};
  }

  // Executes the join of `spec` and stores it if it matches enough rows. Returns false if it
  // exceeds `bytes_left`.
  bool prepare_spec(AggregationSpec spec, TableJoin& join, std::size_t& bytes_left) {
    if (spec.aggregates.empty()) return true;
    JoinResult joined = join.execute(spec.join);
    const std::size_t matched_rows = joined.count_matched_rows();
    const bool has_coverage =
        matched_rows >= (spec.join.temporal ? get_min_rows(spec.join) : get_min_rows());
    const bool has_count = std::ranges::count(spec.aggregates, Aggregate::count) > 0;
    if (!has_coverage && (!has_count || matched_rows < kMinCountMatchFraction * query_.row_count()))
      return true;

    const std::size_t per_column = joined.matches.fans_out ? spec.aggregates.size() : 1;
    const std::size_t feature_count = has_coverage ? per_column * columns_.size() : 1;
    const std::size_t cost = joined.grouping->group_count * (kSpecBytesPerProbe + feature_count);
    // The first spec is the unfiltered table, which is accepted regardless of its width.
    if (cost > bytes_left && !specs_.empty()) return false;
    bytes_left -= std::min(bytes_left, cost);

    std::vector<JoinPlan> path = source_.path;
    path.back() = spec.join;
    PreparedSpec& prepared = specs_.emplace_back(
        PreparedSpec{std::move(spec), JoinPath(std::move(path)), std::move(joined), has_coverage});
    const JoinMatches& matches = prepared.joined.matches;
    prepared.binner =
        make_binner(*prepared.joined.grouping, matches.probe_ranges, matches.ranges.size());
    return true;
  }

  void add_feature(std::vector<GeneratedFeature>& features, std::optional<Candidate> candidate,
                   const PreparedSpec& prepared, const ColumnInfo& info, Aggregate function) const {
    if (!candidate) return;
    FeaturePlan plan{prepared.path, info.name, info.kind, function};
    plan.is_undated = reads_undated_cells(plan);
    candidate->table = source_.table;
    candidate->plan_hash = plan.compute_plan_hash();
    candidate->complexity = plan.compute_complexity();
    features.push_back({std::move(*candidate), std::move(plan), prepared.joined.grouping});
  }

  bool reads_undated_cells(const FeaturePlan& plan) const {
    if (!query_.is_point_in_time()) return false;
    const auto is_undated = [&](const std::string& name) {
      const ColumnTime& time = alignment_.columns[require_column(lake_.info(), name)];
      return time.availability == Availability::undated;
    };
    return alignment_.is_undated || (plan.reads_column() && is_undated(plan.column)) ||
           std::ranges::any_of(plan.path.last().where, is_undated, &Filter::column);
  }

  // Generates counts and distances, which read no column.
  std::vector<GeneratedFeature> generate_row_features() const {
    std::vector<GeneratedFeature> features;
    for (const PreparedSpec& prepared : specs_) {
      const JoinResult& joined = prepared.joined;
      const auto requests = [&](Aggregate function) {
        return std::ranges::count(prepared.spec.aggregates, function) > 0;
      };
      if (!requests(Aggregate::count) && !requests(Aggregate::distance)) continue;
      const ColumnInfo join_column{.name = prepared.spec.join.get_right_columns().front(),
                                   .kind = ColumnKind::number};
      if (requests(Aggregate::count) && is_count_informative(prepared)) {
        const auto counts = count_matched_rows(joined.matches);
        add_feature(features, prepared.binner->bin_values(counts, false, get_min_rows()), prepared,
                    join_column, Aggregate::count);
      }
      if (requests(Aggregate::distance)) {
        std::vector<std::uint32_t> range_of_probe(joined.distances_km.size());
        std::iota(range_of_probe.begin(), range_of_probe.end(), 0);
        const auto binner = make_binner(*joined.grouping, range_of_probe, range_of_probe.size());
        add_feature(features, binner.bin_values(joined.distances_km, false, get_min_rows()),
                    prepared, join_column, Aggregate::distance);
      }
    }
    return features;
  }

  // If a table has one row for nearly every key, a zero count only indicates a misspelled key.
  bool is_count_informative(const PreparedSpec& prepared) const {
    const JoinPlan& join = prepared.spec.join;
    if (join.spatial) return join.is_radius_join() || prepared.joined.matches.fans_out;
    const double max_rows = kMaxOneToOneCountMatchFraction * query_.row_count();
    return prepared.joined.matches.fans_out || prepared.joined.count_matched_rows() < max_rows;
  }

  static bool is_filtered_on(const JoinPlan& join, const ColumnInfo& column) {
    const bool is_period = join.is_same_period() &&
                           std::ranges::count(join.temporal->right[0].columns, column.name) > 0;
    return is_period || std::ranges::count(join.where, column.name, &Filter::column) > 0;
  }

  // Sums of coordinates are meaningless, and counting categories in a sliding window is slow.
  static bool should_aggregate(const JoinPlan& join, const ColumnInfo& column) {
    if (join.is_radius_join()) {
      return column.kind == ColumnKind::number && column.name != join.spatial->right.latitude &&
             column.name != join.spatial->right.longitude;
    }
    const bool is_sliding_window =
        join.has_window() && join.temporal->window != get_period_length(*join.temporal);
    return !is_sliding_window || column.kind == ColumnKind::number;
  }

  // A repeated integer, such as a store's number, may be known as an id only by its parent table.
  bool is_id_column(std::size_t index) const {
    if (!base_.unpivot_pattern.empty()) return false;
    const Catalog& catalog = parent_.context_.catalog();
    const InferredRole& inferred = catalog.get_roles(source_.table)[index];
    const ColumnInfo& column = lake_.info().columns[index];
    const auto fans_out = [](const PreparedSpec& spec) { return spec.joined.matches.fans_out; };
    if (inferred.role != ColumnRole::measurement || inferred.evidence == kDeclaredEvidence ||
        !column.is_integral || std::ranges::none_of(specs_, fans_out))
      return inferred.role == ColumnRole::id;
    return std::ranges::any_of(catalog.get_relationships(source_.table), [&](const auto& key) {
      return key.columns == std::vector{column.name};
    });
  }

  std::vector<GeneratedFeature> generate_column_features(std::size_t column_index) const {
    const ColumnInfo& info = lake_.info().columns[column_index];
    const bool is_id = is_id_column(column_index);
    std::map<std::pair<Aggregate, bool>, bool> applicable;  // caches is_applicable()
    std::optional<DecodedColumn> column;
    std::vector<GeneratedFeature> features;
    std::size_t run_start = 0;
    for (const PreparedSpec& prepared : specs_) {
      const JoinMatches& matches = prepared.joined.matches;
      if (!prepared.spec.continues_series) run_start = features.size();
      const JoinPlan& join = prepared.spec.join;
      if (!prepared.has_coverage || is_filtered_on(join, info) || !should_aggregate(join, info))
        continue;
      for (const Aggregate requested : prepared.spec.aggregates) {
        const auto [entry, is_new] = applicable.try_emplace({requested, matches.fans_out});
        if (is_new) entry->second = is_applicable(requested, info, is_id, matches.fans_out);
        if (!entry->second) continue;
        if (!column) column.emplace(lake_, column_index);
        const Aggregate function =
            requested == Aggregate::mean ? get_default_aggregate(info.kind) : requested;
        const bool is_categorical = info.kind == ColumnKind::text && preserves_kind(function);
        auto candidate = prepared.binner->bin_values(compute_aggregate(matches, *column, function),
                                                     is_categorical, get_min_rows(join));
        if (!candidate) continue;
        const bool has_predecessor = prepared.spec.continues_series && features.size() > run_start;
        if (has_predecessor && is_nearly_redundant(features.back().candidate, *candidate)) continue;
        add_feature(features, std::move(candidate), prepared, info, function);
      }
    }
    return features;
  }

  const FeatureGenerator& parent_;
  const QueryTable& query_;
  const JoinCandidate& source_;
  const TypedTable& lake_;
  const JoinPlan& base_;
  const TimeAlignment& alignment_;
  std::vector<std::size_t> columns_;
  std::deque<PreparedSpec> specs_;  // a deque, because the binners point into its elements
};

void FeatureGenerator::generate_table(const JoinCandidate& source, const TypedTable& lake,
                                      const std::string& unpivot_pattern, GenerationBudget& budget,
                                      FeatureBatch& batch) const {
  JoinPlan base = source.last_join();
  base.unpivot_pattern = unpivot_pattern;
  TimeAlignment alignment = align_table_time(context_, source.table, base, lake);
  batch.has_ambiguous_dates = batch.has_ambiguous_dates || alignment.is_ambiguous;
  if (alignment.is_excluded || (source.requires_time && !alignment.match)) return;
  if (query_.is_point_in_time() && has_undated_lookup(context_, source.path))
    alignment.is_undated = true;

  TableJoin join(query_.probe_side, context_.get_probes(source.path), base.keys, lake,
                 make_parent_opener(context_.index()));
  join.key_result().drop_unused_fuzzy_mode(base.keys);
  // The columns that wait for the same later date share their joins. Nullopt sorts first.
  std::map<std::optional<TimeColumnSpec>, std::vector<std::size_t>> columns_by_date{{}};
  for (std::size_t c = 0; c < lake.info().columns.size(); ++c) {
    if (!is_feature_source(lake.info().columns[c], base, query_)) continue;
    if (alignment.is_readable(c)) {
      columns_by_date[std::nullopt].push_back(c);
    } else if (alignment.columns[c].date) {
      columns_by_date[alignment.columns[c].date].push_back(c);
    }
  }
  for (auto& [date, columns] : columns_by_date) {
    TimeAlignment delayed = alignment;
    if (date) {
      delayed.match->require(*date);
      delayed.valid_to.reset();
    }
    TableGenerator(*this, source, lake, base, delayed, std::move(columns))
        .generate_into(batch, join, budget.depth, budget.bytes);
  }
}

FeatureBatch FeatureGenerator::generate(const JoinCandidate& join, GenerationBudget budget) const {
  const std::shared_ptr<const TypedTable> lake = context_.index().open_table(join.table);
  FeatureBatch batch;
  generate_table(join, *lake, "", budget, batch);

  if (!query_.time_columns.empty() && query_.kinds.has(JoinKind::wide_table) &&
      !join.last_join().keys.empty()) {
    const TableInfo& table = lake->info();
    for (const auto& [pattern, columns] : find_column_families(table)) {
      if (!query_.is_point_in_time() && columns.size() < kMinColumnFamilySize) continue;
      if (table.find_column(pattern) || table.find_column(kHeaderTimeColumn)) continue;
      generate_table(join, *unpivot(lake, pattern), pattern, budget, batch);
    }
  }

  std::ranges::stable_sort(batch.features, {}, [](auto& f) { return f.candidate.complexity; });
  boost::unordered_flat_set<std::uint64_t> seen;
  std::erase_if(batch.features, [&](const GeneratedFeature& feature) {
    return !seen.insert(feature.candidate.fingerprint).second;
  });
  return batch;
}

}  // namespace lakelift
