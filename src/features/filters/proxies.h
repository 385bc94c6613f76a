#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "features/candidate_store.h"
#include "ml/dataset/dataset.h"
#include "ml/fairness.h"

namespace lakelift {

// The columns that are proxies for the sensitive column. They are found without the target, so
// excluding them cannot bias an estimate.
struct SensitiveProxies {
  std::string sensitive_column;
  SensitiveGroups groups;
  std::vector<float> associations;  // for each candidate in the store
  double max_association = 0;
  std::vector<std::string> input_columns;  // proxies in the input table; reported, not excluded

  bool contains(std::size_t candidate) const { return associations[candidate] > max_association; }

  // Returns nullopt if no sensitive column is set. Throws InputError if it has no usable groups.
  static std::optional<SensitiveProxies> find(const Dataset& dataset, const CandidateStore& store,
                                              const PredictionOptions& options);
};

}  // namespace lakelift
