#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "base/monitors.h"
#include "base/random.h"
#include "selection/search.h"

// Synthetic scorers with a known optimum.

namespace lakelift {

using CandidateIds = std::span<const CandidateId>;

inline bool contains_id(CandidateIds set, CandidateId candidate) {
  return std::ranges::find(set, candidate) != set.end();
}

// Scores with the function `utility`, and records every queried set.
class RecordingScorer : public Scorer {
 public:
  explicit RecordingScorer(std::function<double(CandidateIds)> utility, double min_gain = 0)
      : utility_(std::move(utility)), min_gain_(min_gain) {}

  double score(CandidateIds added) const override {
    queried_sets.emplace_back(added.begin(), added.end());
    return utility_(added);
  }
  double min_gain() const override { return min_gain_; }

  mutable std::vector<std::vector<CandidateId>> queried_sets;

 private:
  std::function<double(CandidateIds)> utility_;
  double min_gain_;
};

// Candidate i adds `gains[i]`, regardless of the others. Candidates beyond `gains` add 0.
inline RecordingScorer make_additive_scorer(std::vector<double> gains, double min_gain = 0) {
  return RecordingScorer(
      [gains = std::move(gains)](CandidateIds set) {
        double sum = 0;
        for (const CandidateId id : set) sum += id < gains.size() ? gains[id] : 0;
        return sum;
      },
      min_gain);
}

inline SearchResult run_search(const ProfileSearch& algorithm, const Scorer& scorer,
                               const SearchSpace& space, const SearchBudget& budget = {}) {
  return algorithm.search(scorer, space, budget, get_null_monitor());
}

inline SearchSpace make_random_space(std::size_t candidate_count, std::size_t width = 4) {
  Random random(candidate_count);
  SearchSpace space{.profiles = {.profile_count = width}};
  for (std::size_t i = 0; i < candidate_count; ++i) space.plan_hashes.push_back(random());
  for (std::size_t i = 0; i < candidate_count * width; ++i) {
    space.profiles.values.push_back(random.next_double());
  }
  return space;
}

// A few signals, each with near-duplicate columns of varying fidelity, among noise columns. A set
// gains each signal once, from its best column, and pays a small cost per column. Scores are noisy.
// The profiles simulate correlation, mutual information, metadata similarity and overlap.
class SyntheticScorer : public Scorer {
 public:
  struct Config {
    std::size_t candidate_count = 2000;
    std::size_t signal_count = 5;
    std::size_t copy_count = 40;   // for the strongest signal; signal s has 1 / (s + 1)^2 as many
    double decoy_fraction = 0.03;  // of noise columns that correlate as strongly as a signal
    bool misleading = false;       // whether the first two profiles are inverted
    std::uint64_t seed = 0;
  };

  explicit SyntheticScorer(const Config& config) : config_(config), random_(config.seed) {
    for (std::size_t signal = 0; signal < config.signal_count; ++signal) {
      const std::size_t copy_count = 1 + config.copy_count / ((signal + 1) * (signal + 1));
      for (std::size_t copy = 0; copy < copy_count; ++copy) {
        const double fidelity = copy == 0 ? 1 : 1 - 0.15 * random_.next_double();
        add_column({signal, fidelity * get_signal_gain(signal)},
                   0.1 + 2 * fidelity * get_signal_gain(signal));
      }
    }
    while (columns_.size() < config.candidate_count) {
      add_column(
          {}, (random_.next_double() < config.decoy_fraction ? 0.6 : 0.15) * random_.next_double());
    }
  }

  double score(CandidateIds added) const override {
    std::vector<double> signal_gains(config_.signal_count);
    std::uint64_t noise = config_.seed;
    for (const CandidateId id : added) {
      signal_gains[columns_[id].signal] =
          std::max(signal_gains[columns_[id].signal], columns_[id].gain);
      noise += space_.plan_hashes[id];
    }
    double sum = 0.004 * (Random(noise).next_double() - 0.5) - 0.001 * added.size();
    for (const double gain : signal_gains) sum += gain;
    return sum;
  }
  double min_gain() const override { return 0.005; }

  const SearchSpace& space() const { return space_; }

  std::size_t count_signals(CandidateIds set) const {
    std::vector<bool> found(config_.signal_count);
    for (const CandidateId id : set) {
      if (columns_[id].gain > 0) found[columns_[id].signal] = true;
    }
    return std::ranges::count(found, true);
  }

 private:
  struct Column {
    std::size_t signal = 0;
    double gain = 0;
  };

  static double get_signal_gain(std::size_t signal) { return 0.25 / (signal + 1); }

  void add_column(const Column& column, double correlation) {
    const double information = correlation * (0.5 + 0.2 * random_.next_double());
    const double metadata = 0.4 * random_.next_double() * random_.next_double();
    const double overlap = 1 - 0.6 * random_.next_double() * random_.next_double();
    const auto orient = [&](double value) { return config_.misleading ? 0.7 - value : value; };
    for (const double value : {orient(correlation), orient(information), metadata, overlap}) {
      space_.profiles.values.push_back(value);
    }
    space_.plan_hashes.push_back(random_());
    columns_.push_back(column);
  }

  Config config_;
  Random random_;
  SearchSpace space_{.profiles = {.profile_count = 4}};
  std::vector<Column> columns_;
};

}  // namespace lakelift
