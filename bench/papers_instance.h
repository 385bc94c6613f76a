#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/random.h"
#include "features/candidate_set.h"
#include "ml/dataset/dataset.h"

namespace lakelift {

// A benchmark instance: candidates, and a target generated from a few of them (the planted ones).
struct PlantedInstance {
  std::vector<std::string> base_names;
  std::vector<Feature> base_features;
  Feature target;
  std::vector<Candidate> candidates;  // with one bin for each row
  std::vector<FeaturePlan> plans;
  std::vector<CandidateId> planted;

  std::size_t row_count() const { return target.values.size(); }

  // Returns a candidate's approximately centered values, with 0 for a missing value.
  Feature get_centered_feature(CandidateId id) const {
    Feature feature;
    feature.values.reserve(row_count());
    for (const std::uint8_t bin : candidates[id].bins)
      feature.values.push_back(bin ? bin - 128.0 : 0);
    return feature;
  }

  void add_candidate(Candidate candidate, FeaturePlan plan, std::uint64_t plan_hash) {
    candidate.match_rate = 1 - std::ranges::count(candidate.bins, 0) / (1.0F * row_count());
    candidate.plan_hash = candidate.fingerprint = plan_hash;
    candidates.push_back(std::move(candidate));
    plans.push_back(std::move(plan));
  }
};

// Returns approximately standard normal values, each the sum of three uniform draws.
inline std::vector<double> generate_noise(std::size_t row_count, Random& random) {
  std::vector<double> values(row_count);
  for (double& value : values) {
    const std::uint64_t bits = random();
    value = ((bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 48)) / 32768.0 - 3;
  }
  return values;
}

// Adds `cause` to `target`, with a random weight from 0.5 to 1 per standard deviation.
inline void add_cause(const std::vector<double>& cause, Feature& target, Random& random) {
  const double squares = std::inner_product(cause.begin(), cause.end(), cause.begin(), 0.0);
  const double weight = (0.5 + 0.5 * random.next_double()) / std::sqrt(squares / cause.size());
  for (std::size_t row = 0; row < cause.size(); ++row) target.values[row] += weight * cause[row];
}

// Returns METAM's semi-synthetic instance: a random sample of a real table's candidates, and a
// target that is noise plus `planted_count` numeric ones with a match rate of at least 0.5.
inline PlantedInstance make_semi_synthetic_instance(const Dataset& dataset,
                                                    const CandidateSet& candidates,
                                                    std::size_t candidate_count,
                                                    std::size_t planted_count, Random random) {
  const InputTable& table = *dataset.table;
  PlantedInstance instance{.base_names = table.names(),
                           .target = {generate_noise(table.row_count(), random)}};
  for (double& value : instance.target.values) value *= 0.7;

  std::vector<CandidateId> sampled = make_row_range(0, candidates.size());
  random.shuffle(sampled);
  sampled.resize(std::min(sampled.size(), candidate_count));
  std::ranges::sort(sampled);
  for (const CandidateId id : sampled) {
    const Feature feature = candidates.load_binned_feature(id);
    Candidate candidate{{}, {}, feature.categorical};
    for (const double bin : feature.values) candidate.bins.push_back(std::isnan(bin) ? 0 : bin + 1);
    instance.add_candidate(std::move(candidate), candidates.load_plan(id), random());
    if (!feature.categorical && instance.candidates.back().match_rate >= 0.5)
      instance.planted.push_back(instance.candidates.size() - 1);
  }
  random.shuffle(instance.planted);
  instance.planted.resize(std::min(instance.planted.size(), planted_count));
  for (const CandidateId id : instance.planted)
    add_cause(instance.get_centered_feature(id).values, instance.target, random);
  return instance;
}

struct InstanceSpec {
  std::size_t row_count = 0;
  std::size_t planted_count = 0;     // columns that the target is generated from
  std::size_t irrelevant_count = 0;  // correctly joined, but uninformative
  std::size_t erroneous_count = 0;   // joined on the wrong key, so the rows are shuffled
};

// Generates candidates, and a target that is the sum of a base feature, planted columns and noise.
//
// Irrelevant columns come in tables of ten correlated columns that match the same rows. One table
// in ten correlates with the base feature, and so with the target, but adds no information. Tables
// are in random order, and names are random words.
class InstanceGenerator {
 public:
  InstanceGenerator(const InstanceSpec& spec, Random random) : spec_(spec), random_(random) {}

  PlantedInstance run() && {
    instance_.base_names = {"w1_w2", "w3"};
    instance_.base_features = {{draw_noise()}};
    instance_.target = {draw_correlated(instance_.base_features[0].values, 0.7)};
    std::vector<void (InstanceGenerator::*)()> tables;
    tables.insert(tables.end(), spec_.planted_count, &InstanceGenerator::add_planted);
    tables.insert(tables.end(), spec_.irrelevant_count / kColumnsPerTable,
                  &InstanceGenerator::add_irrelevant);
    tables.insert(tables.end(), spec_.erroneous_count, &InstanceGenerator::add_erroneous);
    random_.shuffle(tables);
    for (const auto add_table : tables) (this->*add_table)();
    return std::move(instance_);
  }

 private:
  static constexpr std::size_t kColumnsPerTable = 10;

  struct GeneratedJoin {
    JoinPath path;
    std::vector<bool> matches;
  };

  void add_planted() {
    const std::vector<double> cause = draw_noise();
    add_cause(cause, instance_.target, random_);
    instance_.planted.push_back(instance_.candidates.size());
    add_column(cause, draw_join(0.7));
  }

  void add_irrelevant() {
    const double base_correlation = random_.next_index(10) == 0 ? random_.next_double() : 0;
    const std::vector<double> latent_factor =
        draw_correlated(instance_.base_features[0].values, base_correlation);
    const GeneratedJoin table_join = draw_join(0.3);
    for (std::size_t i = 0; i < kColumnsPerTable; ++i)
      add_column(draw_correlated(latent_factor, 0.8 + 0.2 * random_.next_double()), table_join);
  }

  void add_erroneous() {
    const GeneratedJoin wrong_join = draw_join(0.1);
    add_column(draw_noise(), wrong_join);
  }

  std::vector<double> draw_noise() { return generate_noise(spec_.row_count, random_); }

  std::vector<double> draw_correlated(const std::vector<double>& source, double correlation) {
    std::vector<double> values = draw_noise();
    const double noise_weight = std::sqrt(1 - correlation * correlation);
    for (std::size_t row = 0; row < values.size(); ++row)
      values[row] = correlation * source[row] + noise_weight * values[row];
    return values;
  }

  std::string draw_word() { return fmt::format("w{}", random_.next_index(50)); }

  GeneratedJoin draw_join(double min_match_rate) {
    const double rate = 1 - (1 - min_match_rate) * random_.next_double() * random_.next_double();
    std::vector<bool> matches(spec_.row_count);
    for (auto&& match : matches) match = random_.next_double() < rate;
    return {JoinPath({JoinPlan{.table = {draw_word() + ".csv"}}}), matches};
  }

  void add_column(const std::vector<double>& values, const GeneratedJoin& join) {
    Candidate candidate{{}, std::vector<std::uint8_t>(values.size())};
    for (std::size_t row = 0; row < values.size(); ++row)
      candidate.bins[row] = join.matches[row] * std::clamp(128.5 + 40 * values[row], 1.0, 255.0);
    std::string name = draw_word();
    name += "_" + draw_word();
    instance_.add_candidate(std::move(candidate), {join.path, name}, random_());
  }

  InstanceSpec spec_;
  Random random_;
  PlantedInstance instance_;
};

}  // namespace lakelift
