#include "index/index.h"

#include <algorithm>
#include <exception>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "base/hash.h"
#include "base/parallel.h"
#include "index/parameters.h"
#include "index/saved_index.h"
#include "table/order_index.h"

namespace lakelift {
namespace {

constexpr std::uint32_t kNoTable = std::numeric_limits<std::uint32_t>::max();
constexpr std::size_t kKeysPerLookupBatch = 1 << 18;
constexpr auto kGetTablePath = [](const auto& table) -> auto& { return table.name.path; };

// Merges `lists`, sorted by table and column, summing the counts of each column. Uses a vectorized
// sort, because common keys overlap with millions of columns.
std::vector<KeyOverlap> merge_overlaps(std::span<const std::vector<KeyOverlap>> lists) {
  const auto pack = [](std::uint64_t upper, std::uint32_t lower) { return upper << 32 | lower; };
  std::vector<hwy::K64V64> packed;
  for (const std::vector<KeyOverlap>& list : lists) {
    for (const KeyOverlap& o : list)
      packed.push_back({pack(o.key_count, o.row_count), pack(o.table, o.column)});
  }
  sort_by_key(packed);
  std::size_t merged_count = 0;
  for (const hwy::K64V64 entry : packed) {
    if (merged_count > 0 && packed[merged_count - 1].key == entry.key) {
      packed[merged_count - 1].value += entry.value;
    } else {
      packed[merged_count++] = entry;
    }
  }
  const auto low = [](std::uint64_t bits) { return static_cast<std::uint32_t>(bits); };
  std::vector<KeyOverlap> merged(merged_count);
  std::ranges::transform(std::span(packed).first(merged_count), merged.begin(), [&](hwy::K64V64 o) {
    return KeyOverlap{low(o.key >> 32), low(o.key), low(o.value >> 32), low(o.value)};
  });
  return merged;
}

}  // namespace

struct Index::State {
  struct Entry {
    TableName name;
    std::uint32_t slot;
    std::uint32_t local_index;  // within the segment
    std::uint32_t next_duplicate = kNoTable;
  };
  // A segment and, for each of its tables, the first lake table that is stored there.
  struct SegmentSlot {
    SegmentSize size;
    std::vector<std::uint32_t> first_duplicate;
    Lazy<Segment> segment;
  };

  State(std::shared_ptr<const IndexStore> index_store, IndexSnapshot snapshot)
      : store(std::move(index_store)), read_file_count(snapshot.read_file_count) {
    const SegmentSet referenced = collect_segment_ids(snapshot.manifest);
    raise_open_file_limit(referenced.size());
    slots = std::vector<SegmentSlot>(referenced.size());
    for (auto slot = slots.begin(); const SegmentId id : referenced) {
      slot->size.id = id;
      if (auto node = snapshot.segments.extract(id))
        slot->segment.get([&] { return std::move(node.mapped()); });
      ++slot;
    }
    for (LakeFile& file : snapshot.skipped_files)
      skipped.push_back({{std::move(file.path)}, std::move(file.skip_reason)});
    tables.reserve(snapshot.manifest.size());
    for (FileEntry& file : snapshot.manifest) add_file(file);
    link_duplicates();
    std::ranges::stable_sort(skipped, {}, kGetTablePath);
  }

  void add_file(FileEntry& file) {
    for (TableEntry& table : file.outcome.tables) {
      const bool is_last = &table == &file.outcome.tables.back();
      TableName name{"", std::move(table.sheet), file.outcome.encoding};
      name.path = is_last ? std::move(file.path) : file.path;
      if (!table.error.empty()) {
        skipped.push_back({std::move(name), std::move(table.error), file.outcome.needs_encoding});
        continue;
      }
      const std::uint32_t index = table.location.table;
      tables.push_back({std::move(name), find_slot(table.location.segment), index});
      SegmentSlot& slot = slots[tables.back().slot];
      if (index >= slot.first_duplicate.size()) slot.first_duplicate.resize(index + 1, kNoTable);
      if (slot.first_duplicate[index] != kNoTable) continue;
      slot.first_duplicate[index] = tables.size() - 1;
      ++slot.size.table_count;
      slot.size.bytes += table.location.bytes;
    }
  }

  // Links duplicates in ascending order, by inserting them in reverse after each list head.
  void link_duplicates() {
    for (std::size_t table = tables.size(); table-- > 0;) {
      Entry& entry = tables[table];
      Entry& first = tables[slots[entry.slot].first_duplicate[entry.local_index]];
      if (&entry != &first) entry.next_duplicate = std::exchange(first.next_duplicate, table);
    }
  }

  std::uint32_t find_slot(SegmentId id) const {
    return std::ranges::lower_bound(slots, id, {}, [](const SegmentSlot& s) { return s.size.id; }) -
           slots.begin();
  }

  bool has_segment(SegmentId id) const {
    const std::uint32_t slot = find_slot(id);
    return slot < slots.size() && slots[slot].size.id == id;
  }

  const Segment& open_segment(const SegmentSlot& slot) const {
    return slot.segment.get([&] { return Segment(*store, slot.size.id); });
  }

  // Maps each overlap's table to its first allowed duplicate in the lake, or drops the overlap.
  std::vector<KeyOverlap> find_overlaps(const SegmentSlot& slot, std::span<const WeightedKey> keys,
                                        const TableFilter& allowed) const {
    std::vector<KeyOverlap> found = open_segment(slot).find_overlaps(keys);
    std::uint32_t local = kNoTable;
    std::uint32_t lake_table = kNoTable;
    for (KeyOverlap& overlap : found) {
      if (std::exchange(local, overlap.table) != overlap.table) {
        lake_table = local < slot.first_duplicate.size() ? slot.first_duplicate[local] : kNoTable;
        while (lake_table != kNoTable && !allowed(tables[lake_table].name))
          lake_table = tables[lake_table].next_duplicate;
      }
      overlap.table = lake_table;
    }
    std::erase_if(found, [](const KeyOverlap& overlap) { return overlap.table == kNoTable; });
    return found;
  }

  std::shared_ptr<const IndexStore> store;
  std::vector<SegmentSlot> slots;  // sorted by segment id
  std::vector<Entry> tables;
  std::vector<SkippedTable> skipped;
  std::size_t read_file_count;
};

Index::Index(std::shared_ptr<const State> state)
    : state_(std::move(state)), is_searched_(state_->slots.size(), true) {}

void Index::refresh_and_run(const IndexSettings& settings, Monitor& monitor,
                            const std::function<void(const Index&)>& job) {
  const int max_unverified = settings.store->is_remote() ? kMaxUnverifiedRemoteRepairs : 0;
  for (int repair_count = 0;; ++repair_count) {
    try {
      const VerifyMode mode =
          repair_count <= max_unverified ? VerifyMode::modified_segments : VerifyMode::all_segments;
      const Index index(
          std::make_shared<const State>(settings.store, load_snapshot(settings, mode, monitor)));
      index.run_checked(job);
      return;
    } catch (const CorruptSegmentError&) {
      if (repair_count == kMaxRepairAttempts) throw;
    }
  }
}

Index Index::open_existing(const IndexSettings& settings, std::uint64_t fingerprint) {
  Index index(std::make_shared<const State>(
      settings.store, IndexSnapshot{read_manifest(settings.store->open_manifest())}));
  if (index.compute_fingerprint() != fingerprint) {
    throw IndexMismatchError(fmt::format(
        "the index in {} is not the one that the search began with: it has been refreshed since, "
        "or this machine does not share that directory",
        settings.store->location().string()));
  }
  return index;
}

std::uint64_t Index::compute_fingerprint() const {
  std::uint64_t hash = 0;
  for (const State::Entry& table : state_->tables) {
    const auto id = static_cast<std::uint64_t>(state_->slots[table.slot].size.id);
    hash = hash_string(table.name.path, hash_combine(hash, hash_combine(id, table.local_index)));
  }
  return hash;
}

// If a segment changed during `job`, neither its result nor its exception can be trusted.
void Index::run_checked(const std::function<void(const Index&)>& job) const {
  std::exception_ptr failure;
  try {
    job(*this);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  for (const State::SegmentSlot& slot : state_->slots) {
    if (const Segment* segment = slot.segment.get_if_initialized()) segment->check_unmodified();
  }
  if (failure) std::rethrow_exception(failure);
}

std::size_t Index::table_count() const { return state_->tables.size(); }

const TableName& Index::table_name(std::size_t table) const { return state_->tables[table].name; }

std::size_t Index::find_table(const TableName& name) const {
  const auto sheets = std::ranges::equal_range(state_->tables, name.path, {}, kGetTablePath);
  return std::ranges::find(sheets, name, &State::Entry::name) - state_->tables.begin();
}

std::unique_ptr<TypedTable> Index::open_table(std::size_t table) const {
  const State::Entry& entry = state_->tables[table];
  return state_->open_segment(state_->slots[entry.slot]).open_table(entry.local_index);
}

const std::vector<Index::SkippedTable>& Index::skipped_tables() const { return state_->skipped; }

std::size_t Index::read_file_count() const { return state_->read_file_count; }

std::uint64_t Index::compute_size_bytes() const {
  std::uint64_t total = 0;
  for (const IndexFile& file : state_->store->list_files()) {
    const std::optional<SegmentId> id = parse_segment_name(file.name);
    if (id && state_->has_segment(*id)) total += file.size;
  }
  return total;
}

std::vector<KeyOverlap> Index::find_overlaps(std::span<const WeightedKey> keys,
                                             const TableFilter& allowed) const {
  const std::size_t batch_count = (keys.size() + kKeysPerLookupBatch - 1) / kKeysPerLookupBatch;
  std::vector<std::vector<KeyOverlap>> found(is_searched_.size() * batch_count);
  parallel_for(found.size(), [&](std::size_t i) {
    if (!is_searched_[i / batch_count]) return;
    const std::span<const WeightedKey> rest = keys.subspan(i % batch_count * kKeysPerLookupBatch);
    const auto batch = rest.first(std::min(rest.size(), kKeysPerLookupBatch));
    found[i] = state_->find_overlaps(state_->slots[i / batch_count], batch, allowed);
  });
  return merge_overlaps(found);
}

std::vector<Index::SegmentSize> Index::list_segments() const {
  std::vector<SegmentSize> sizes;
  sizes.reserve(is_searched_.size());
  for (const State::SegmentSlot& slot : state_->slots) sizes.push_back(slot.size);
  return sizes;
}

SegmentId Index::get_segment_id(std::size_t table) const {
  return state_->slots[state_->tables[table].slot].size.id;
}

Index Index::restrict_to_segments(std::span<const SegmentId> segments) const {
  Index restricted = *this;
  restricted.is_searched_.assign(is_searched_.size(), false);
  for (const SegmentId id : segments) restricted.is_searched_.at(state_->find_slot(id)) = true;
  return restricted;
}

}  // namespace lakelift
