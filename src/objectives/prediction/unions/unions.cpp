#include "objectives/prediction/unions/unions.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "base/parallel.h"
#include "execution/executor.h"
#include "execution/input_times.h"
#include "io/table_data.h"
#include "join_discovery/query_table.h"
#include "ml/dataset/split_assignment.h"
#include "objectives/prediction/unions/union_selector.h"

namespace lakelift {
namespace {

std::optional<std::size_t> get_split_column(const Dataset& dataset, Split::Kind kind) {
  if (dataset.split.kind != kind) return std::nullopt;
  return dataset.table->require_column(dataset.split.column, "split by");
}

// `time` is the column that the features respect. A split by time takes precedence.
std::optional<TimeCutoff> get_time_cutoff(const ObjectiveInput& input,
                                          const std::optional<PointInTime>& time) {
  const Dataset& dataset = input.dataset;
  const bool is_forecast = dataset.split.kind == Split::Kind::time;
  if (!is_forecast && !time) return std::nullopt;
  const TimeColumnSpec spec =
      parse_explicit_time_columns(ProbeSideCache(*dataset.table),
                                  is_forecast ? std::vector{dataset.split.column} : time->columns)
          .spec;
  return TimeCutoff{spec.columns, parse_lag(input.options.lag.value_or("0"), spec), is_forecast,
                    spec.is_step_counter};
}

// Classes keep the indexes that they have in `input_target`.
Target make_stacked_target(const Target& input_target, std::vector<double> values) {
  if (input_target.class_count == 0) return {std::move(values)};
  std::map<double, double> value_to_class;
  for (std::size_t row = 0; row < input_target.values.size(); ++row)
    if (!std::isnan(values[row])) value_to_class.emplace(values[row], input_target.values[row]);
  for (double& value : values)
    value = !std::isnan(value) && value_to_class.contains(value) ? value_to_class.at(value) : NAN;
  return {std::move(values), input_target.class_count};
}

class UnionSearch {
 public:
  UnionSearch(const ObjectiveInput& input, const CandidateSet& candidates, Monitor& monitor,
              const UnionRequest& request, const std::optional<TimeCutoff>& cutoff,
              std::vector<UnionCandidate> sources)
      : input_table_(input.table),
        dataset_(input.dataset),
        candidates_(candidates),
        monitor_(monitor),
        sources_(std::move(sources)),
        stack_(*dataset_.table, sources_, cutoff),
        task_(make_stacked_task(dataset_, stack_, request)) {
    stack_.drop_late_rows(dataset_.labeled_rows, dataset_.unlabeled_rows);
    for (std::size_t k = 0; k < sources_.size(); ++k)
      sources_[k].summary.too_late = sources_[k].rows.size() - stack_.candidate_rows(k).size();
    stack_.drop_unlabeled_rows(task_.target.values);
    for (std::size_t k = 0; k < sources_.size(); ++k)
      sources_[k].summary.offered = stack_.candidate_rows(k).size();
  }

  void run(const PredictionTask& input_task, std::span<const OuterFoldResult> folds,
           std::span<const CandidateId> columns, DiscoverResult& result) {
    const std::vector<std::size_t> selected =
        make_row_selector(columns).select_candidates(dataset_.labeled_rows);
    if (!selected.empty() && confirm_gain(input_task, folds, result)) add_rows(selected, result);
    for (const UnionCandidate& source : sources_) result.unions->tables.push_back(source.summary);
  }

 private:
  // The row selection of one outer fold, made without its test rows.
  struct FoldRowSelection {
    std::optional<UnionSelector> selector;
    std::vector<std::size_t> selected;
  };

  UnionSelector make_row_selector(std::span<const CandidateId> columns) const {
    const std::vector<FeaturePlan> plans = candidates_.load_plans(columns);
    PredictionTask task = task_;
    for (const auto& joined : execute_plans(plans, stack_.table(), candidates_.store().index()))
      task.base_features.push_back(joined.column.groups.gather(*joined.column.row_groups));
    return {stack_, std::move(task), monitor_};
  }

  // Scores each outer fold's row selection. Updates `result.holdout` if the gain is significant.
  bool confirm_gain(const PredictionTask& input_task, std::span<const OuterFoldResult> folds,
                    DiscoverResult& result) const {
    std::vector<FoldRowSelection> selections(folds.size());
    parallel_for(folds.size(), [&](std::size_t k) {
      const auto& selector = selections[k].selector.emplace(make_row_selector(folds[k].selected));
      selections[k].selected = selector.select_candidates(folds[k].fold.train);
    });
    // Returns the gain of the added rows alone, and of the added rows and columns together.
    const auto score = [&](TargetEncoding encoding) {
      const HeldOutPredictions columns = predict_held_out(input_task, folds, encoding);
      const auto combined = predict_with_rows(columns.after, folds, selections, encoding);
      const auto compute_gain = [&](const std::vector<double>& before) {
        return score_held_out(input_task, {columns.rows, before, combined, columns.train_blocks});
      };
      return std::pair(compute_gain(columns.after), compute_gain(columns.before));
    };
    const auto [row_gain, combined_gain] = score(TargetEncoding::enabled);
    result.unions->holdout = row_gain;
    if (!(row_gain.gain_low > 0)) return false;
    result.holdout = combined_gain;
    if (!input_task.target_encoded.empty())
      result.without_entities = score(TargetEncoding::disabled).second;
    return true;
  }

  // Overwrites `predicted` (each fold's test rows in turn) for the folds that selected any rows.
  std::vector<double> predict_with_rows(std::vector<double> predicted,
                                        std::span<const OuterFoldResult> folds,
                                        std::span<const FoldRowSelection> selections,
                                        TargetEncoding encoding) const {
    auto next = predicted.begin();
    for (std::size_t k = 0; k < folds.size(); ++k) {
      const auto& [selector, selected] = selections[k];
      if (!selected.empty())
        std::ranges::copy(selector->predict({&folds[k].fold, 1}, selected, encoding), next);
      next += folds[k].fold.test.size() * task_.target.output_count();
    }
    return predicted;
  }

  void add_rows(std::span<const std::size_t> selected, DiscoverResult& result) {
    const RowList rows = stack_.get_training_rows(selected, {});
    for (std::size_t k = 0; k < sources_.size(); ++k) {
      RowList kept;
      std::ranges::set_intersection(rows, stack_.candidate_rows(k), std::back_inserter(kept));
      for (std::uint32_t& row : kept) row -= stack_.first_row(k);
      sources_[k].rows.keep_rows(kept);
      sources_[k].summary.added = kept.size();
    }
    result.unions->rows = rows.size();
    append_union_rows(input_table_, candidates_.store().index(), sources_, result);
  }

  const Table& input_table_;
  const Dataset& dataset_;
  const CandidateSet& candidates_;
  Monitor& monitor_;
  std::vector<UnionCandidate> sources_;
  StackedRows stack_;
  PredictionTask task_;
};

}  // namespace

UnionRequest make_union_request(const ObjectiveInput& input,
                                const std::optional<TimeCutoff>& cutoff) {
  const Dataset& dataset = input.dataset;
  return {.target = dataset.table->require_column(input.options.target, "predict"),
          .is_classification = dataset.task.target.class_count > 0,
          .group_column = get_split_column(dataset, Split::Kind::group),
          .time_column = cutoff ? std::optional(dataset.table->require_column(
                                      cutoff->columns.front(), "order by"))
                                : std::nullopt,
          .is_allowed = input.allowed_tables,
          .seed = dataset.task.seed};
}

PredictionTask make_stacked_task(const Dataset& dataset, const StackedRows& stack,
                                 const UnionRequest& request) {
  const InputTable& table = stack.table();
  PredictionTask task = dataset.task;
  task.target = make_stacked_target(task.target, table.make_feature(request.target).values);
  for (std::size_t k = 0; k < task.base_features.size(); ++k)
    task.base_features[k] = table.make_feature(dataset.feature_columns[k]);
  for (std::size_t k = 0; k < task.target_encoded.size(); ++k)
    task.target_encoded[k] =
        encode_key_ids(table, table.require_column(dataset.encoded_column_names[k], "read"));
  if (request.group_column) task.groups = encode_key_ids(table, *request.group_column);
  if (!task.times.empty()) task.times = stack.times();
  return task;
}

void add_unions(const ObjectiveInput& input, const CandidateSet& candidates,
                const PredictionTask& task, std::vector<OuterFoldResult> folds,
                std::span<const CandidateId> selected, DeadlineMonitor& deadline,
                DiscoverResult& result) {
  result.unions.emplace();
  if (selected.empty())
    for (OuterFoldResult& outer : folds) outer.selected.clear();
  const InputTable& table = *input.dataset.table;
  if (result.time &&
      table.type(table.require_column(result.time->columns[0], "order by")).order_is_ambiguous) {
    deadline.notice(fmt::format(
        "no rows added: nothing says whether the day or the month comes first in \"{}\"\n"
        "  try: dates in the form 2012-04-03, or --no-time",
        result.time->columns[0]));
    return;
  }
  const std::optional<TimeCutoff> cutoff = get_time_cutoff(input, result.time);
  const UnionRequest request = make_union_request(input, cutoff);
  const Index& index = candidates.store().index();
  const Catalog catalog(index, input.make_catalog_settings(index));
  auto sources = find_union_candidates(catalog, *input.table.data().input, request, deadline);
  if (!sources.empty())
    UnionSearch(input, candidates, deadline, request, cutoff, std::move(sources))
        .run(task, folds, selected, result);
  if (deadline.stop_requested())
    result.stopped = deadline.parent().stop_requested() ? "interrupted" : "time_budget";
}

}  // namespace lakelift
