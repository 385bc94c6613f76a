#include <array>
#include <numeric>
#include <set>

#include <gmock/gmock.h>

#include "selection/fake_scorers.h"
#include "selection/metam/group_sampler.h"
#include "selection/metam/profile_clusters.h"
#include "selection/metam/quality_scores.h"

namespace lakelift {
namespace {

using testing::ElementsAre;
using testing::SizeIs;
using Ids = std::vector<CandidateId>;

// A direct implementation of the paper's Algorithm 2.
std::vector<ClusterId> partition_naively(const ProfileMatrix& profiles, double epsilon) {
  std::vector<ClusterId> labels(profiles.candidate_count());
  std::vector<float> distances(profiles.candidate_count(), 2);
  for (ClusterId cluster = 0; std::ranges::max(distances) > epsilon; ++cluster) {
    const auto center = profiles.row(std::ranges::max_element(distances) - distances.begin());
    for (std::size_t i = 0; i < distances.size(); ++i) {
      const float distance = compute_profile_distance(profiles.row(i), center);
      if (distance >= distances[i]) continue;
      distances[i] = distance;
      labels[i] = cluster;
    }
  }
  return labels;
}

TEST(ClusterPartition, FarthestCandidateInAnyOneProfileIsTheNextCenter) {
  const ProfileMatrix profiles{2, {0, 0, /**/ 0.5, 0, /**/ 0.125, 0.125, /**/ 0, 1, /**/ 0.5, 0}};

  const ProfileClusters clusters = cluster_partition(profiles, 0.125);

  EXPECT_THAT(clusters.labels, ElementsAre(0, 2, 0, 1, 2));
  EXPECT_THAT(clusters.members, ElementsAre(Ids{0, 2}, Ids{3}, Ids{1, 4}));
}

TEST(ClusterPartition, MatchesNaiveImplementationIncludingTies) {
  for (const std::size_t width : {1, 4, 7}) {
    const ProfileMatrix continuous = make_random_space(300, width).profiles;
    ProfileMatrix tied = continuous;
    for (float& value : tied.values) value = std::round(value * 4) / 4;
    for (const double epsilon : {0.0, 0.05, 0.25, 1.0}) {
      EXPECT_EQ(cluster_partition(continuous, epsilon).labels,
                partition_naively(continuous, epsilon));
      EXPECT_EQ(cluster_partition(tied, epsilon).labels, partition_naively(tied, epsilon));
    }
  }
}

TEST(ProfileWeights, StartEqual) {
  EXPECT_EQ(ProfileWeights(make_random_space(9).profiles)
                .compute_weighted_average(std::array{1.0F, 0.5F, 0.0F, 0.5F}),
            0.5);
}

TEST(ProfileWeights, LearnPositiveNegativeAndZeroWeights) {
  const ProfileMatrix profiles = make_random_space(1000, 3).profiles;
  ProfileWeights weights(profiles);
  for (std::size_t i = 0; i < profiles.candidate_count(); ++i) {
    const auto profile = profiles.row(i);
    weights.update(profile, 0.75 * profile[0] + 0.25 * (1 - profile[1]));
  }

  EXPECT_NEAR(weights.compute_weighted_average(std::array{1.0F, 0.0F, 0.0F}), 1, 0.02);
  EXPECT_NEAR(weights.compute_weighted_average(std::array{1.0F, 1.0F, 1.0F}), 0.75, 0.02);
  EXPECT_NEAR(weights.compute_weighted_average(std::array{0.0F, 1.0F, 1.0F}), 0, 0.02);
}

TEST(ProfileWeights, OneGainIdentifiesDistinguishingProfile) {
  ProfileMatrix profiles = make_random_space(1000, 2).profiles;
  for (std::size_t id = 0; id < 1000; ++id) profiles.values[2 * id] *= 0.1F;
  ProfileWeights weights(profiles);

  weights.update(std::array{0.5F, 0.9F}, 1);

  EXPECT_GT(weights.compute_weighted_average(std::array{0.4F, 0.0F}),
            weights.compute_weighted_average(std::array{0.1F, 0.7F}));
}

class QualityScoresTest : public testing::Test {
 protected:
  const ProfileMatrix profiles{1, {0.75, 0.5, 0.125}};
  const ProfileClusters clusters = cluster_partition(profiles, 0.25);  // {0, 1} and {2}
  QualityScores quality{profiles, clusters};
};

TEST_F(QualityScoresTest, GainPropagatesWithinClusterDiscountedByDistance) {
  EXPECT_DOUBLE_EQ(quality.get_score(1, 4), 0.5);

  quality.record_gain(0, 8, 0);

  EXPECT_DOUBLE_EQ(quality.get_score(0, 4), 0.75 / 3 + 2);
  EXPECT_DOUBLE_EQ(quality.get_score(1, 4), 0.5 / 2 + (1 - 0.25) * 2);
  EXPECT_DOUBLE_EQ(quality.get_score(2, 4), 0.125);
}

TEST_F(QualityScoresTest, HeterogeneousClusterDoesNotPropagateGain) {
  quality.record_gain(0, 8, 0);

  quality.mark_heterogeneous(0);

  EXPECT_DOUBLE_EQ(quality.get_score(0, 4), 0.75 / 3 + 2);
  EXPECT_DOUBLE_EQ(quality.get_score(1, 4), 0.5 / 2);
}

TEST_F(QualityScoresTest, DuplicatesWithoutGainRankBelowUnqueriedCandidates) {
  quality.record_gain(0, 8, 0);
  for (int round = 0; round < 3; ++round) quality.record_gain(0, 0, 1);

  EXPECT_LT(quality.get_score(0, 1), quality.get_score(1, 1));
  EXPECT_LT(quality.get_score(1, 1), quality.get_score(2, 1));
}

TEST(Homogeneity, SamplesALogarithmOfTheMembers) {
  Random random(0);
  Ids members(100);
  std::iota(members.begin(), members.end(), 0);

  const Ids sample = sample_cluster_members(members, random);

  EXPECT_THAT(std::set(sample.begin(), sample.end()), SizeIs(7));
  EXPECT_THAT(sample_cluster_members({5}, random), SizeIs(0));
}

TEST(Homogeneity, NeedsAMajorityNearTheMean) {
  EXPECT_TRUE(is_homogeneous(std::array{1.0, 1.02, 0.98, 1.1}, 0.05, 0));
  EXPECT_FALSE(is_homogeneous(std::array{1.0, 1.0, 0.5, 1.5}, 0.05, 0));
  EXPECT_FALSE(is_homogeneous(std::array{1.0, 0.0, 0.0, 0.0}, 0.05, 0));
  EXPECT_TRUE(is_homogeneous(std::array{1.0, 1.0, 0.5, 1.5}, 0.05, 0.5));
}

TEST(GroupSampler, SizesGrowToTheLimitAndStartOver) {
  const ProfileClusters clusters = make_singleton_clusters(100);
  GroupSampler sampler(clusters, 0);
  sampler.restart({}, 4);

  for (const std::size_t size : {2, 3, 4, 2})
    EXPECT_THAT(sampler.next_group().value(), SizeIs(size));
}

TEST(GroupSampler, ReturnsEveryGroupOnce) {
  const ProfileClusters clusters{.labels = {0, 0, 0, 0, 0, 1, 2, 2},
                                 .members = {{0, 1, 2, 3, 4}, {5}, {6, 7}}};
  GroupSampler sampler(clusters, 0);
  sampler.restart(Ids{1, 5}, 10);

  std::set<std::set<CandidateId>> groups;
  while (const auto group = sampler.next_group()) {
    EXPECT_FALSE(contains_id(*group, 1) || contains_id(*group, 5));
    EXPECT_TRUE(groups.emplace(group->begin(), group->end()).second);
  }

  EXPECT_THAT(groups, SizeIs(64 - 6 - 1));  // subsets of six, minus singletons and the empty set
}

TEST(GroupSampler, FavorsRewardedClusters) {
  const ProfileClusters clusters = make_singleton_clusters(20);
  GroupSampler sampler(clusters, 0);
  for (int i = 0; i < 20; ++i) {
    sampler.record_reward(3, true);
    sampler.record_reward(4, false);
  }

  std::array<int, 20> draw_counts{};
  for (int i = 0; i < 200; ++i) {
    sampler.restart({}, 2);
    const Ids group = sampler.next_group().value();
    for (const CandidateId member : group) ++draw_counts[member];
  }

  EXPECT_GT(draw_counts[3], 80);  // uniform sampling would give 20
  EXPECT_LT(draw_counts[4], 15);
}

}  // namespace
}  // namespace lakelift
