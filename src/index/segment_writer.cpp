#include "index/segment_writer.h"

#include <algorithm>
#include <map>
#include <utility>

#include "index/parameters.h"
#include "table/posting_keys.h"

namespace lakelift {
namespace {

// For each referenced segment, its live tables by index within the segment.
using LiveTables = std::map<SegmentId, std::map<std::uint32_t, TableLocation>>;

LiveTables collect_live_tables(const Manifest& manifest) {
  LiveTables live;
  for (const FileEntry& file : manifest) {
    for (const TableEntry& table : file.outcome.tables) {
      if (table.error.empty()) live[table.location.segment][table.location.table] = table.location;
    }
  }
  return live;
}

struct SmallSegment {
  std::uint64_t bytes;
  SegmentId id;
};

// Size-tiered merging: selects the smallest segments until few enough remain, then each one that is
// at most kSegmentMergeRatio times the selected total.
std::vector<SmallSegment> select_small_segments(std::vector<SmallSegment> small) {
  if (small.size() <= kMaxSmallSegments) return {};
  std::ranges::sort(small, {}, &SmallSegment::bytes);
  std::size_t count = 0;
  for (std::uint64_t sum = 0; count < small.size(); sum += small[count++].bytes) {
    if (small.size() - count < kMaxSmallSegments && small[count].bytes > kSegmentMergeRatio * sum)
      break;
  }
  small.resize(count);
  return small;
}

SegmentSet select_segments_to_rewrite(const IndexStore& store, const LiveTables& live,
                                      const SegmentSet& new_segments) {
  SegmentSet selected;
  std::vector<SmallSegment> small;
  for (const auto& [id, tables] : live) {
    const Segment segment(store, id);
    std::uint64_t live_bytes = 0;
    for (const auto& [table_index, location] : tables) live_bytes += location.bytes;
    if (100 * live_bytes < kMinLiveSegmentPercent * segment.table_bytes()) {
      selected.insert(id);
    } else if (segment.size_bytes() < kSmallSegmentBytes && !new_segments.contains(id)) {
      small.push_back({segment.size_bytes(), id});
    }
  }
  for (const auto& segment : select_small_segments(std::move(small))) selected.insert(segment.id);
  return selected;
}

}  // namespace

SegmentWriter::SegmentWriter(const IndexStore& store, std::size_t max_posting_bytes)
    : store_(store), postings_(max_posting_bytes) {}

void SegmentWriter::begin_table() {
  if (!file_) {
    id_ = SegmentId{generate_unique_id()};
    file_.emplace(store_.directory() / format_segment_name(id_));
  }
  first_column_ = column_count_;
  table_start_bytes_ = table_bytes_;
  blocks_.clear();
}

BlockRef SegmentWriter::write_table_block(ByteView bytes) {
  table_bytes_ += align_to_8(bytes.size());
  return write_block(*file_, bytes);
}

void SegmentWriter::add_part(std::span<const Bytes> columns, const TableInfo& info) {
  if (info.part_count == 1) begin_table();
  write_part(columns, info);
}

void SegmentWriter::write_part(std::span<const Bytes> columns, const TableInfo& info) {
  column_count_ = first_column_ + columns.size();
  for (std::size_t c = 0; c < columns.size(); ++c) {
    blocks_.push_back(write_table_block(columns[c]));
    for_each_posting_key(Column(columns[c]), info.columns[c], [&](KeyHash key) {
      postings_.add(key, first_column_ + c);
      if (postings_.is_full()) runs_.push_back(postings_.write_run(*file_));
    });
  }
}

TableLocation SegmentWriter::end_table(TableInfo info) {
  const auto column_count = static_cast<std::uint32_t>(info.columns.size());
  const TableDirectory directory{std::move(info), std::move(blocks_)};
  tables_.push_back({write_table_block(directory.encode()),
                     static_cast<std::uint32_t>(first_column_), column_count});
  return {id_, static_cast<std::uint32_t>(tables_.size() - 1), table_bytes_ - table_start_bytes_};
}

TableLocation SegmentWriter::copy_table(const Segment& source, std::uint32_t table) {
  TableDirectory directory = source.read_directory(table);
  begin_table();
  std::vector<Bytes> part;
  for (const BlockRef& block : directory.blocks) {
    part.push_back(source.read_block(block));
    if (part.size() < directory.info.columns.size()) continue;
    write_part(part, directory.info);
    part.clear();
  }
  return end_table(std::move(directory.info));
}

void SegmentWriter::add_file(FileEntry file) { files_.push_back(std::move(file)); }

// An extra run of postings slows a lookup as much as an extra segment.
bool SegmentWriter::is_full() const {
  if (!file_) return false;
  return file_->size() >= kFullSegmentBytes || !runs_.empty() || postings_.is_nearly_full();
}

void SegmentWriter::finish() {
  if (!tables_.empty()) {
    if (!postings_.empty()) runs_.push_back(postings_.write_run(*file_));
    ByteWriter files;
    put_file_entries(files, files_);
    ByteWriter root;
    root.put_fields(id_, column_count_, table_bytes_, write_block(*file_, std::move(files).take()));
    root.put_list(tables_);
    root.put_list(runs_);
    write_footer(*file_, IndexFileKind::segment, std::move(root).take());
    store_.publish(*file_);
  }
  file_.reset();
  tables_.clear();
  files_.clear();
  column_count_ = 0;
  table_bytes_ = 0;
  postings_.clear();
  runs_.clear();
}

std::optional<Manifest> compact_segments(const IndexStore& store, const Manifest& manifest,
                                         const SegmentSet& new_segments,
                                         std::size_t max_posting_bytes) {
  LiveTables live = collect_live_tables(manifest);
  const SegmentSet selected = select_segments_to_rewrite(store, live, new_segments);
  if (selected.empty()) return std::nullopt;

  SegmentWriter writer(store, max_posting_bytes);
  for (const SegmentId id : selected) {
    const Segment segment(store, id);
    for (auto& [table_index, location] : live[id]) {
      if (writer.is_full()) writer.finish();
      location = writer.copy_table(segment, table_index);
    }
  }
  writer.finish();

  Manifest compacted = manifest;
  for (FileEntry& file : compacted) {
    for (TableEntry& table : file.outcome.tables) {
      if (table.error.empty()) table.location = live[table.location.segment][table.location.table];
    }
  }
  return compacted;
}

}  // namespace lakelift
