#include "selection/profiles/profile.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "selection/parameters.h"
#include "selection/profiles/design_matrix.h"
#include "stats/rank_correlation.h"
#include "table/words.h"

namespace lakelift {
namespace {

class CorrelationProfile : public Profile {
 public:
  explicit CorrelationProfile(const Feature& target) : identity_map_(target.values.size()) {
    std::iota(identity_map_.begin(), identity_map_.end(), 0);
    for (const auto& values : target.categorical ? one_hot_encode(target, kMaxCorrelatedClasses)
                                                 : std::vector(1, target.values)) {
      targets_.push_back(OwnedOrderIndex::build(values));
    }
  }

  double measure(const CandidateSample& candidate) const override {
    const OrderIndex& order = candidate.order;
    double max_coefficient = 0;
    for (const OwnedOrderIndex& target : targets_) {
      JoinedTarget joined(target.view(), identity_map_, identity_map_.size());
      const TargetRanks& ranks = joined.get_ranks(order);
      const double coefficient =
          candidate.feature.categorical
              ? compute_rank_biserial(order, ranks).value_or(CategoryCoefficient{}).coefficient
              : compute_spearman(order, ranks).value_or(0);
      max_coefficient = std::max(max_coefficient, std::abs(coefficient));
    }
    return max_coefficient * std::sqrt(static_cast<double>(order.size()) / identity_map_.size());
  }

 private:
  std::vector<std::uint32_t> identity_map_;
  std::vector<OwnedOrderIndex> targets_;
};

struct ProfileBins {
  std::vector<std::uint32_t> by_row;  // 0 for null
  std::size_t count = 1;
};

// Creates one bin per category, or about `bin_count` equal-frequency bins that never split a tie.
ProfileBins compute_profile_bins(const OrderIndex& order, std::size_t row_count, bool categorical,
                                 std::size_t bin_count) {
  ProfileBins bins{.by_row = std::vector<std::uint32_t>(row_count)};
  const std::size_t bin_capacity = categorical ? 1 : (order.size() + bin_count - 1) / bin_count;
  std::size_t filled = bin_capacity;
  std::uint32_t last_code = UINT32_MAX;
  order.for_each([&](std::uint32_t row, std::uint32_t code) {
    if (code != last_code && filled >= bin_capacity) {
      ++bins.count;
      filled = 0;
    }
    last_code = code;
    ++filled;
    bins.by_row[row] = bins.count - 1;
  });
  return bins;
}

class MutualInformationProfile : public Profile {
 public:
  explicit MutualInformationProfile(const Feature& target)
      : row_count_(target.values.size()),
        bin_count_(
            std::clamp(std::sqrt(row_count_ / kRowsPerJointBin), kMinProfileBins, kMaxProfileBins)),
        target_(compute_profile_bins(OwnedOrderIndex::build(target.values).view(), row_count_,
                                     target.categorical, bin_count_)),
        n_log_n_(row_count_ + 1) {
    for (std::size_t n = 1; n <= row_count_; ++n) n_log_n_[n] = n * std::log(n);
    target_entropy_ = compute_entropy(target_.count, [&](auto row) { return target_.by_row[row]; });
  }

  double measure(const CandidateSample& candidate) const override {
    const ProfileBins bins = compute_profile_bins(candidate.order, row_count_,
                                                  candidate.feature.categorical, bin_count_);
    const auto marginal = compute_entropy(bins.count, [&](auto row) { return bins.by_row[row]; });
    const BinEntropy joint = compute_entropy(bins.count * target_.count, [&](std::size_t row) {
      return bins.by_row[row] * target_.count + target_.by_row[row];
    });
    const double bias =
        (marginal.occupied_bins - 1.0) * (target_entropy_.occupied_bins - 1.0) / (2 * row_count_);
    const double information = marginal.entropy + target_entropy_.entropy - joint.entropy - bias;
    // Linfoot's transform, which equals the correlation for a bivariate normal distribution.
    return std::sqrt(1 - std::exp(-2 * std::max(information, 0.0)));
  }

 private:
  struct BinEntropy {
    double entropy = 0;
    std::size_t occupied_bins = 0;
  };

  template <typename GetBin>
  BinEntropy compute_entropy(std::size_t bin_count, GetBin get_bin) const {
    std::vector<std::uint32_t> counts(bin_count);
    for (std::size_t row = 0; row < row_count_; ++row) ++counts[get_bin(row)];
    BinEntropy result{.entropy = n_log_n_[row_count_]};
    for (const std::uint32_t count : counts) {
      result.entropy -= n_log_n_[count];
      result.occupied_bins += count > 0;
    }
    result.entropy /= row_count_;
    return result;
  }

  std::size_t row_count_;
  std::size_t bin_count_;
  ProfileBins target_;
  std::vector<double> n_log_n_;
  BinEntropy target_entropy_;
};

class MetadataProfile : public Profile {
 public:
  explicit MetadataProfile(std::span<const std::string> input_names) {
    for (const std::string& name : input_names) add_words(name, input_words_);
  }

  // Returns the cosine similarity of the two word sets.
  double measure(const CandidateSample& candidate) const override {
    std::set<std::string> words;
    add_words(get_file_stem(candidate.plan.table().path), words);
    add_words(candidate.plan.column_name(), words);
    const auto common_count =
        std::ranges::count_if(words, [&](auto& w) { return input_words_.contains(w); });
    return common_count == 0 ? 0 : common_count / std::sqrt(words.size() * input_words_.size());
  }

 private:
  static void add_words(std::string_view name, std::set<std::string>& words) {
    for (std::string& word : split_name_words(name)) words.insert(std::move(word));
  }

  std::set<std::string> input_words_;
};

class OverlapProfile : public Profile {
 public:
  double measure(const CandidateSample& candidate) const override { return candidate.match_rate; }
};

}  // namespace

std::unique_ptr<Profile> make_correlation_profile(const Feature& target) {
  return std::make_unique<CorrelationProfile>(target);
}

std::unique_ptr<Profile> make_mutual_information_profile(const Feature& target) {
  return std::make_unique<MutualInformationProfile>(target);
}

std::unique_ptr<Profile> make_metadata_profile(std::span<const std::string> input_names) {
  return std::make_unique<MetadataProfile>(input_names);
}

std::unique_ptr<Profile> make_overlap_profile() { return std::make_unique<OverlapProfile>(); }

ProfileMatrix measure_profiles(const CandidateSet& candidates,
                               const std::function<const FeaturePlan&(std::size_t)>& get_plan,
                               std::span<const std::uint32_t> sample, const Profiles& profiles) {
  ProfileMatrix matrix{profiles.size(), std::vector<float>(profiles.size() * candidates.size())};
  for_each_candidate(candidates.size(), [&](std::size_t id) {
    const Candidate& candidate = candidates.load(id);
    const BinsByRow bins(candidate, candidates.groupings());
    Feature feature{std::vector<double>(sample.size()), candidate.categorical};
    std::ranges::transform(sample, feature.values.begin(),
                           [&](auto row) { return bins.get_value(row); });
    const OwnedOrderIndex order = OwnedOrderIndex::build(feature.values);
    const CandidateSample sampled{get_plan(id), feature, order.view(), candidate.match_rate};
    for (std::size_t k = 0; k < profiles.size(); ++k)
      matrix.values[id * profiles.size() + k] = static_cast<float>(profiles[k]->measure(sampled));
  });
  return matrix;
}

}  // namespace lakelift
