#include "index/postings.h"

#include <map>
#include <set>

#include <gtest/gtest.h>

#include "base/random.h"
#include "support/simd_targets.h"
#include "support/test_directory.h"

namespace lakelift {
namespace {

TEST(PostingRun, ReturnsSortedDistinctColumnsOnEverySimdTarget) {
  for_each_simd_target([] {
    Random random(1);
    PostingBuffer buffer(1 << 20);
    std::map<KeyHash, std::set<std::uint32_t>> columns_by_key;
    for (int posting = 0; posting < 3000; ++posting) {
      const KeyHash key{hash_integer(random.next_index(300))};
      buffer.add(key, *columns_by_key[key].insert(100 * random.next_index(20)).first);
    }
    const TestDirectory scratch;
    AtomicFileWriter writer(scratch.path() / "run");
    const BlockRef pages = buffer.write_run(writer);
    write_footer(writer, IndexFileKind::segment, {});
    writer.commit();

    const BlockFile file(scratch.path() / "run");
    const PostingRun run(file, pages);
    PostingRun::Cursor cursor(run);
    for (int pass = 0; pass < 2; ++pass) {  // the second pass reads cached pages
      for (const auto& [key, columns] : columns_by_key) {
        std::vector<std::uint32_t> found;
        cursor.find(key, found);
        ASSERT_EQ(found, std::vector(columns.begin(), columns.end()));
      }
    }
  });
}

}  // namespace
}  // namespace lakelift
