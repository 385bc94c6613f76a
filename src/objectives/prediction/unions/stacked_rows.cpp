#include "objectives/prediction/unions/stacked_rows.h"

#include <algorithm>
#include <cmath>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/hash.h"
#include "execution/input_times.h"

namespace lakelift {

std::shared_ptr<const InputTable> stack_rows(const InputTable& input,
                                             std::span<const UnionCandidate> candidates) {
  TextRows added;
  for (const UnionCandidate& candidate : candidates) {
    for (std::size_t row = 0; row < candidate.rows.size(); ++row) {
      for (const auto& column : candidate.rows.columns) added.add_cell(column.get_cell(row));
      added.end_row();
    }
  }
  return input.append_rows(std::move(added));
}

StackedRows::StackedRows(const InputTable& input, std::span<const UnionCandidate> candidates,
                         const std::optional<TimeCutoff>& cutoff)
    : table_(stack_rows(input, candidates)), cutoff_(cutoff), fingerprints_(input.row_count()) {
  for (const UnionCandidate& candidate : candidates) {
    first_rows_.push_back(fingerprints_.size());
    candidate_rows_.push_back(make_row_range(fingerprints_.size(), candidate.rows.size()));
    for (std::size_t row = 0; row < candidate.rows.size(); ++row) {
      std::uint64_t& hash = fingerprints_.emplace_back();
      for (const ConvertedColumn& column : candidate.rows.columns)
        if (!column.is_row_number) hash = hash_string(column.get_cell(row), hash);
    }
  }
  if (!cutoff) return;
  labeled_times_ = times_ = parse_timestamps(*table_, cutoff->columns);
  if (cutoff->is_step_counter) return;
  for (std::size_t k = 0; k < candidates.size(); ++k) {
    auto time = labeled_times_.begin() + first_rows_[k];
    for (const double target_time : candidates[k].rows.target_times) {
      *time = std::isnan(target_time) ? NAN : std::max(*time, target_time);
      ++time;
    }
  }
}

void StackedRows::drop_late_rows(const RowList& labeled_rows, const RowList& unlabeled_rows) {
  if (!cutoff_) return;
  double last = -INFINITY;
  for (const std::uint32_t row : labeled_rows) last = std::fmax(last, times_[row]);
  const double max_time = std::min(
      cutoff_->is_forecast ? cutoff_->lag.subtract_from(last) : compute_max_time(labeled_rows),
      compute_max_time(unlabeled_rows));
  for (RowList& rows : candidate_rows_)
    std::erase_if(rows, [&](auto row) { return is_late(row, max_time); });
}

void StackedRows::drop_unlabeled_rows(std::span<const double> targets) {
  for (RowList& rows : candidate_rows_)
    std::erase_if(rows, [&](auto row) { return std::isnan(targets[row]); });
}

RowList StackedRows::get_training_rows(std::span<const std::size_t> candidates,
                                       const RowList& test) const {
  const double max_time = compute_max_time(test);
  boost::unordered_flat_map<std::uint64_t, std::size_t> first_candidate;
  RowList rows;
  for (const std::size_t candidate : candidates) {
    for (const std::uint32_t row : candidate_rows_[candidate]) {
      if (is_late(row, max_time)) continue;
      if (first_candidate.emplace(fingerprints_[row], candidate).first->second == candidate)
        rows.push_back(row);
    }
  }
  std::ranges::sort(rows);
  return rows;
}

double StackedRows::compute_max_time(const RowList& test_rows) const {
  double earliest = INFINITY;
  if (!cutoff_) return earliest;
  for (const std::uint32_t row : test_rows) earliest = std::fmin(earliest, times_[row]);
  return std::min(cutoff_->lag.subtract_from(earliest),
                  cutoff_->is_forecast ? std::nextafter(earliest, -INFINITY) : earliest);
}

// A row with a null time counts as late.
bool StackedRows::is_late(std::uint32_t row, double max_time) const {
  return cutoff_ && !(labeled_times_[row] <= max_time);
}

}  // namespace lakelift
