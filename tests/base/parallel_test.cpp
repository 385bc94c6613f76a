#include "base/parallel.h"

#include <atomic>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include <gtest/gtest.h>

#include "base/dictionary_encoding.h"
#include "base/parallel_ranges.h"
#include "base/random.h"

namespace lakelift {
namespace {

TEST(ParallelFor, RethrowsExceptionOfLowestIndex) {
  const auto step = [](std::size_t i) {
    if (i == 4'999) throw std::runtime_error("first");
    if (i > 4'999) throw std::logic_error("later");
  };
  EXPECT_THROW(parallel_for(10'000, step), std::runtime_error);
}

TEST(Pipeline, FinishesInOrderAndRethrowsEarliestException) {
  int started_count = 0;
  int finished_count = 0;
  const auto start = [&](int& item) {
    if (started_count == 501) throw std::logic_error("later");
    item = started_count++;
    return true;
  };
  const auto work = [](int item) {
    if (item == 500) throw std::runtime_error("first");
  };
  EXPECT_THROW(run_pipeline<int>(start, work, [&](int item) { EXPECT_EQ(item, finished_count++); }),
               std::runtime_error);
  EXPECT_EQ(finished_count, 500);
}

TEST(CancellationToken, CancelsNestedLoopsOfItsJobOnly) {
  std::atomic<bool> requested = false;
  std::atomic<std::size_t> step_count = 0;
  const auto job = [&] {
    parallel_for(100, [&](std::size_t) {
      parallel_for(100, [&](std::size_t) {
        requested = true;
        ++step_count;
      });
    });
  };
  EXPECT_THROW(CancellationToken(&requested).run([&] { run_with_threads(2, job); }),
               OperationCanceled);
  EXPECT_LE(step_count.exchange(0), 2);
  job();
  EXPECT_EQ(step_count, 10'000);
}

TEST(DictionaryEncoding, MatchesSerialHashTable) {
  Random random(0);
  for (const auto& [count, cardinality] :
       {std::pair{500, 300}, {500, 1'000'000}, {70'001, 1}, {70'001, 300}, {70'001, 1'000'000}}) {
    std::vector<std::uint64_t> values(count);
    std::unordered_map<std::uint64_t, std::uint32_t> codes;
    DictionaryEncoding expected;
    for (std::uint32_t index = 0; index < values.size(); ++index) {
      values[index] = random.next_index(cardinality);
      const auto [entry, is_new] = codes.emplace(values[index], codes.size());
      if (is_new) expected.first_indices.push_back(index);
      expected.codes.push_back(entry->second);
    }
    const auto searchable = SearchableEncoding::encode(values);
    const auto outer = parallel_map(values, [](auto value) -> std::uint32_t { return value / 7; });
    const auto inner = parallel_map(values, [](auto value) -> std::uint32_t { return value % 7; });
    for (const DictionaryEncoding& actual :
         {DictionaryEncoding::encode(values), DictionaryEncoding(searchable),
          DictionaryEncoding::encode_pairs(outer, cardinality / 7 + 1, inner, 7)}) {
      EXPECT_EQ(actual.codes, expected.codes);
      EXPECT_EQ(actual.first_indices, expected.first_indices);
    }
    for (std::uint64_t value = 0; value < 2000; ++value)
      ASSERT_EQ(searchable.find(value), codes.contains(value) ? codes[value] : 0);
  }
}

TEST(ParallelRanges, SumAndFilterMatchSerialLoop) {
  const auto predicate = [](std::size_t i) {
    return hash_integer(i) % 3 == 0 && i / kRangeSize != 1;
  };
  for (const std::size_t count : {std::size_t{0}, kRangeSize, 3 * kRangeSize + 5}) {
    std::vector<std::uint32_t> expected;
    for (std::size_t i = 0; i < count; ++i)
      if (predicate(i)) expected.push_back(i);
    EXPECT_EQ(find_indices(count, predicate), expected);
    EXPECT_EQ(parallel_sum(count, predicate), expected.size());
  }
}

TEST(OnceFlag, RunsAgainOnlyAfterAFailure) {
  OnceFlag once;
  std::atomic<int> step_count = 0;
  EXPECT_THROW(once.run([] { throw std::runtime_error("first try"); }), std::runtime_error);
  parallel_for(50, [&](std::size_t) {
    once.run([&] { parallel_for(1000, [&](std::size_t) { ++step_count; }); });
    EXPECT_EQ(step_count, 1000);
  });
}

TEST(SampleUniform, PreservesOrderAndIsUnbiased) {
  const std::vector<std::uint32_t> rows{9, 7, 5, 3, 1};
  std::vector<int> sample_counts(10);
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    const std::vector<std::uint32_t> sample = sample_uniform(rows, 2, Random(seed));
    ASSERT_EQ(sample.size(), 2U);
    EXPECT_GT(sample[0], sample[1]);
    for (const std::uint32_t row : sample) ++sample_counts[row];
  }
  for (const std::uint32_t row : rows) EXPECT_NEAR(sample_counts[row], 800, 80);
}

}  // namespace
}  // namespace lakelift
