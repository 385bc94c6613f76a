#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "lakelift/monitor.h"
#include "selection/profiles/profile.h"

namespace lakelift {

// The cosine similarity between sentence embeddings of each candidate's table and column names and
// those of the input table's column names. Thread-safe.
class SemanticSimilarity {
 public:
  struct Directories {
    std::filesystem::path model;  // empty for the default model, which may have to be downloaded
    std::filesystem::path cache;
  };

  // `target` may be empty. Throws InputError if the model cannot be loaded.
  SemanticSimilarity(const CandidateStore& store, std::span<const std::string> input_names,
                     const std::string& target, const Directories& directories, Monitor& monitor);

  // Returns a value in [0, 1]. `plan` must belong to the store.
  double get_similarity(const FeaturePlan& plan) const;

  // Returns METAM's semantic profile, which must not outlive `*this`.
  std::unique_ptr<Profile> make_profile() const;

 private:
  std::map<std::pair<TableName, std::string>, double> similarities_;
};

}  // namespace lakelift
