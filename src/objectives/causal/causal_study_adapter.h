#pragma once

#include <string>
#include <vector>

#include "features/candidate_set.h"
#include "ml/dataset/dataset.h"
#include "objectives/causal/causal_data.h"

namespace lakelift {

constexpr VariableId kTargetVariable = 0;

// Presents the target, base features and candidates as the input of a causal analysis.
class CausalStudyAdapter {
 public:
  CausalStudyAdapter(const Dataset& dataset, const DiscoverOptions& options,
                     const CandidateSet& candidates);
  CausalStudyAdapter(const CausalStudyAdapter&) = delete;
  CausalStudyAdapter& operator=(const CausalStudyAdapter&) = delete;

  const CausalData& data() const { return data_; }

  bool is_base_feature(VariableId id) const { return id < data_.base_count; }
  const std::string& get_base_name(VariableId id) const { return base_names_[id]; }
  CandidateId to_candidate_id(VariableId id) const { return id - data_.base_count; }
  VariableId to_variable_id(CandidateId id) const { return id + data_.base_count; }

 private:
  void add_base_variable(const std::string& name, const Feature& feature, bool exogenous);
  void add_clusterings(const InputTable& table, std::size_t column, bool is_time);

  RowGrouping row_grouping_;
  std::vector<std::string> base_names_;
  std::vector<std::vector<std::uint8_t>> base_bins_;
  CausalData data_;
};

}  // namespace lakelift
