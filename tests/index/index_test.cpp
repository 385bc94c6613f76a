#include "index/index.h"

#include <fstream>
#include <map>
#include <random>
#include <set>
#include <tuple>

#include <gtest/gtest.h>

#include "index/ingest.h"
#include "index/manifest.h"
#include "index/segment_writer.h"
#include "io/typed_reader.h"
#include "support/test_directory.h"

namespace lakelift {
namespace {
namespace fs = std::filesystem;

// Table, column, key count and row count.
using OverlapTuples =
    std::vector<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t, std::uint32_t>>;

OverlapTuples to_tuples(const std::vector<KeyOverlap>& overlaps) {
  OverlapTuples tuples;
  for (const KeyOverlap& o : overlaps)
    tuples.emplace_back(o.table, o.column, o.key_count, o.row_count);
  return tuples;
}

std::string make_word(std::uint32_t number) { return "w" + std::to_string(number); }

// Writes `csv` in parts of a few rows. An incomplete table simulates a file that failed midway.
TableLocation add_table(SegmentWriter& writer, const TestDirectory& scratch, const std::string& csv,
                        bool is_complete = true) {
  TableInfo info = encode_table({scratch.write_file("t.csv", csv), kDefaultFormat}, {.bytes = 4096},
                                [&](const auto& part, const TableInfo& partial_info) {
                                  writer.add_part(part, partial_info);
                                });
  return is_complete ? writer.end_table(std::move(info)) : TableLocation();
}

void flip_byte(const fs::path& path, std::uint64_t offset) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const int byte = file.seekg(offset).get();
  file.seekp(offset).put(static_cast<char>(~byte));
}

TEST(Segment, OverlapsMatchNaiveSetsAcrossPartsRunsAndFailedTables) {
  constexpr std::uint32_t kColumnCount = 30;
  constexpr std::uint32_t kWordCount = 600;
  const TestDirectory scratch;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto store = open_index_store(scratch.path());
  SegmentWriter writer(*store, 30'000);
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::set<std::uint32_t>> words;
  TableLocation last;
  for (int t = 0; t < 12; ++t) {
    std::vector<std::set<std::uint32_t>> columns(kColumnCount);
    std::string csv;
    for (std::uint32_t cell = 0; cell < 60 * kColumnCount; ++cell) {
      const std::uint32_t c = cell % kColumnCount;
      csv += cell < kColumnCount ? std::string(c + 1, 'c')
                                 : make_word(*columns[c].insert(random() % kWordCount).first);
      csv += c + 1 == kColumnCount ? '\n' : ',';
    }
    const bool is_complete = t % 4 != 0;
    last = add_table(writer, scratch, csv, is_complete);
    for (std::uint32_t c = 0; is_complete && c < kColumnCount; ++c)
      words[{last.table, c}] = columns[c];
  }
  writer.finish();

  const Segment segment(*store, last.segment);
  ASSERT_GT(segment.open_table(0)->info().part_count, 1U);
  for (const std::uint32_t step : {1, 7, 250, 1}) {
    std::vector<WeightedKey> keys;
    for (std::uint32_t w = 0; w < 2 * kWordCount; w += step)
      keys.push_back({make_text_key(make_word(w)), w});
    OverlapTuples expected;
    for (const auto& [location, column_words] : words) {
      std::uint32_t count = 0;
      std::uint32_t weight = 0;
      for (const std::uint32_t w : column_words) {
        count += w % step == 0;
        weight += w % step == 0 ? w : 0;
      }
      if (count > 0) expected.emplace_back(location.first, location.second, count, weight);
    }
    EXPECT_EQ(to_tuples(segment.find_overlaps(keys)), expected) << step;
  }
}

TEST(Segment, AnyCorruptByteIsDetectedOrHarmless) {
  const TestDirectory scratch;
  const auto store = open_index_store(scratch.path());
  SegmentWriter writer(*store, 4096);
  const SegmentId id = add_table(writer, scratch, "name,size\nash,1.5\nelm,2.5\n").segment;
  writer.finish();
  const auto run_query = [&] {
    const Segment segment(*store, id);
    const auto table = segment.open_table(0);
    return std::tuple(to_tuples(segment.find_overlaps({{{make_text_key("elm"), 3}}})),
                      table->info().columns[1].name, std::string(table->column(0)[0].text(1)),
                      table->column(1)[0].number(1));
  };
  const auto expected = std::tuple(OverlapTuples{{0, 0, 1, 3}}, "size", "elm", 2.5);

  const fs::path path = scratch.path() / format_segment_name(id);
  std::size_t detected_count = 0;
  for (std::uint64_t offset = 0; offset < fs::file_size(path); ++offset) {
    flip_byte(path, offset);
    try {
      EXPECT_TRUE(run_query() == expected) << offset;
    } catch (const CorruptSegmentError&) {
      ++detected_count;
    }
    flip_byte(path, offset);
  }
  EXPECT_GT(detected_count, fs::file_size(path) * 9 / 10);  // the rest is padding
}

TEST(Index, JobRestartsAfterSegmentTruncationAndSurvivesRemoval) {
  const TestDirectory scratch;
  const IndexSettings settings{
      open_lake(scratch.write_file("lake/a.csv", "n,m\nash,1\nelm,2\n").parent_path()),
      open_index_store(scratch.path() / "index")};
  Monitor monitor;
  std::vector<std::string> seen;
  int run_count = 0;
  Index::refresh_and_run(settings, monitor, [&](const Index& index) {
    const SegmentId id =
        *collect_segment_ids(read_manifest(settings.store->open_manifest())).begin();
    const auto table = index.open_table(0);
    if (++run_count == 1) {
      fs::resize_file(settings.store->directory() / format_segment_name(id), 0);
    } else {
      fs::remove_all(settings.store->directory());
    }
    seen.emplace_back(table->column(0)[0].text(1));
  });
  EXPECT_EQ(run_count, 2);
  EXPECT_EQ(seen, std::vector<std::string>{"elm"});
}

// Writes 24 tables of equal size, which span several batches. Only 8 are distinct.
IndexSettings make_lake_with_duplicates(const TestDirectory& scratch) {
  for (int i = 10; i < 34; ++i) {
    scratch.write_file("lake/" + std::to_string(i) + ".csv",
                       "n,m\nash,1\n" + make_word(i % 8) + ",2\n");
  }
  scratch.write_file("lake/old.csv", "n,m\nash,1\n\xe9,2\n");
  scratch.write_file("lake/empty.csv", "");
  return {open_lake(scratch.path() / "lake"),
          open_index_store(scratch.path() / "index"),
          {{.glob = "o*", .encoding = "latin1"}}};
}

OverlapTuples find_ash_overlaps(const Index& index) {
  const auto allowed = [](const TableName& name) { return name.path != "11.csv"; };
  return to_tuples(index.find_overlaps({{{make_text_key("ash"), 1}}}, allowed));
}

TEST(Index, LostOrRepeatedBatchesMatchLocalBuild) {
  const TestDirectory scratch;
  IndexSettings settings = make_lake_with_duplicates(scratch);
  Monitor monitor;
  OverlapTuples local;
  Index::refresh_and_run(settings, monitor,
                         [&](const Index& index) { local = find_ash_overlaps(index); });
  ASSERT_EQ(local.size(), 9U);
  fs::remove_all(settings.store->directory());

  const IndexSettings worker{settings.lake, settings.store};
  settings.worker_count = 5;
  settings.ingest_remotely = [&](const std::vector<Bytes>& batches) {
    ingest_batch(batches.at(1), worker);
    return std::vector<Bytes>{ingest_batch(batches.at(1), worker)};
  };
  EXPECT_THROW(Index::refresh_and_run(settings, monitor, [](const Index&) {}), CorruptDataError);

  settings.ingest_remotely = [&](std::vector<Bytes> batches) {
    for (Bytes& batch : batches) batch = ingest_batch(batch, worker);
    fs::remove_all(settings.lake->location());  // the driver must not need the lake
    return batches;
  };
  Index::refresh_and_run(settings, monitor, [&](const Index& index) {
    EXPECT_EQ(find_ash_overlaps(index), local);
    EXPECT_EQ(index.skipped_tables().size(), 1U);
    const auto segment_count = std::ranges::count_if(
        settings.store->list_files(), [](auto& file) { return !!parse_segment_name(file.name); });
    EXPECT_EQ(segment_count, std::ssize(index.list_segments()));
  });
  EXPECT_THROW(ingest_batch(Bytes(64), worker), CorruptDataError);
}

TEST(Index, WorkerSearchesOnlyItsSegmentsOfTheSameIndex) {
  const TestDirectory scratch;
  const IndexSettings settings = make_lake_with_duplicates(scratch);
  Monitor monitor;
  std::uint64_t old_fingerprint = 0;
  Index::refresh_and_run(settings, monitor, [&](const Index& index) {
    old_fingerprint = index.compute_fingerprint();
  });
  scratch.write_file("lake/20a.csv", "n,m\nash,5\nelm,6\n");

  Index::refresh_and_run(settings, monitor, [&](const Index& driver) {
    EXPECT_THROW(Index::open_existing(settings, old_fingerprint), IndexMismatchError);
    const Index worker =
        Index::open_existing({nullptr, settings.store}, driver.compute_fingerprint());
    ASSERT_GT(worker.list_segments().size(), 1U);
    OverlapTuples merged;
    for (const Index::SegmentSize& segment : worker.list_segments()) {
      const Index shard = worker.restrict_to_segments({&segment.id, 1});
      const OverlapTuples found = find_ash_overlaps(shard);
      EXPECT_EQ(found.size(), segment.table_count);
      for (const auto& overlap : found)
        EXPECT_EQ(shard.get_segment_id(std::get<0>(overlap)), segment.id);
      merged.insert(merged.end(), found.begin(), found.end());
    }
    std::ranges::sort(merged);
    EXPECT_EQ(merged, find_ash_overlaps(driver));

    const std::size_t added = driver.find_table({"20a.csv"});
    fs::remove(settings.store->directory() / format_segment_name(driver.get_segment_id(added)));
    const Index reopened = Index::open_existing(settings, driver.compute_fingerprint());
    EXPECT_EQ(reopened.open_table(0)->info().row_count, 2U);
    EXPECT_THROW(reopened.open_table(added), CorruptSegmentError);
  });
}

}  // namespace
}  // namespace lakelift
