#include "index/segment.h"

#include <algorithm>
#include <charconv>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <hwy/contrib/sort/vqsort.h>

namespace lakelift {
namespace {

// These errors do not indicate corruption, so rebuilding the segment would not help.
bool is_resource_exhausted(std::error_code code) {
  return code == std::errc::too_many_files_open ||
         code == std::errc::too_many_files_open_in_system || code == std::errc::not_enough_memory;
}

// Returns the first table in [from, end) that begins after `column`. Uses galloping search, because
// the result is close to `from` when many tables match.
template <typename Iterator>
Iterator find_table_after(std::uint32_t column, Iterator from, Iterator end) {
  std::ptrdiff_t stride = 1;
  while (stride < end - from && from[stride].first_column <= column) stride *= 2;
  return std::ranges::upper_bound(from, from + std::min(stride, end - from), column, {},
                                  &SegmentTableEntry::first_column);
}

// Counts the matching keys of each column. The counters are reused between lookups, so a lookup's
// cost depends only on the columns that it hits.
class OverlapCounter {
 public:
  void reset(std::size_t column_count) {
    for (const std::uint32_t column : hit_columns_) counts_[column] = {};
    hit_columns_.clear();
    counts_.resize(std::max(counts_.size(), column_count));
    key_count_ = 0;
  }

  // A column with several parts may occur in `columns` more than once.
  void add_key(std::uint32_t row_count, std::span<const std::uint32_t> columns) {
    ++key_count_;
    for (const std::uint32_t column : columns) {
      Count& count = counts_[column];
      if (count.last_key == 0) hit_columns_.push_back(column);
      if (count.last_key != key_count_)
        count = {count.key_count + 1, count.row_count + row_count, key_count_};
    }
  }

  std::vector<KeyOverlap> collect_overlaps(std::span<const SegmentTableEntry> tables) {
    hwy::VQSort(hit_columns_.data(), hit_columns_.size(), hwy::SortAscending());
    std::vector<KeyOverlap> found;
    found.reserve(hit_columns_.size());
    auto after = tables.begin();
    for (const std::uint32_t column : hit_columns_) {
      after = find_table_after(column, after, tables.end());
      if (after == tables.begin()) continue;
      const std::uint32_t table = after - tables.begin() - 1;
      const std::uint32_t local_column = column - tables[table].first_column;
      // Skip the columns of a table whose ingestion failed.
      if (local_column >= tables[table].column_count) continue;
      found.push_back({table, local_column, counts_[column].key_count, counts_[column].row_count});
    }
    return found;
  }

 private:
  struct Count {
    std::uint32_t key_count = 0;
    std::uint32_t row_count = 0;
    std::uint32_t last_key = 0;  // numbered from 1
  };
  std::vector<Count> counts_;
  std::vector<std::uint32_t> hit_columns_;
  std::uint32_t key_count_ = 0;
};

}  // namespace

std::string format_segment_name(SegmentId id) {
  return fmt::format("{:016x}.lakelift-segment", static_cast<std::uint64_t>(id));
}

std::optional<SegmentId> parse_segment_name(std::string_view name) {
  std::uint64_t number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number, 16);
  if (name != format_segment_name(SegmentId{number})) return std::nullopt;
  return SegmentId{number};
}

CorruptSegmentError::CorruptSegmentError(const std::filesystem::path& file,
                                         const std::exception& cause)
    : std::runtime_error(fmt::format("{} is damaged: {}", file.string(), cause.what())) {}

Bytes TableDirectory::encode() const {
  ByteWriter out;
  out.put_fields(info.row_count, info.part_count, info.warning);
  out.put(static_cast<std::uint32_t>(info.columns.size()));
  for (const ColumnInfo& column : info.columns) {
    out.put_fields(column.name, column.warning, column.non_null_count, column.distinct_count,
                   column.kind, column.can_be_key, column.is_row_number, column.min_value,
                   column.max_value, column.is_integral, column.unit, column.order,
                   column.order_is_ambiguous, column.clock.has_clock_time,
                   column.clock.has_time_zone, column.clock.min_utc_offset,
                   column.clock.max_utc_offset);
  }
  out.put_array(blocks);
  return std::move(out).take();
}

TableDirectory TableDirectory::decode(ByteView bytes) {
  ByteReader in(bytes);
  TableInfo info;
  in.get_fields(info.row_count, info.part_count, info.warning);
  info.columns.resize(in.get<std::uint32_t>());
  for (ColumnInfo& column : info.columns) {
    in.get_fields(column.name, column.warning, column.non_null_count, column.distinct_count,
                  column.kind, column.can_be_key, column.is_row_number, column.min_value,
                  column.max_value, column.is_integral, column.unit, column.order,
                  column.order_is_ambiguous, column.clock.has_clock_time,
                  column.clock.has_time_zone, column.clock.min_utc_offset,
                  column.clock.max_utc_offset);
  }
  const auto blocks = in.get_array<BlockRef>(info.part_count * info.columns.size());
  return {std::move(info), {blocks.begin(), blocks.end()}};
}

auto Segment::translate_errors(auto step) const try {
  return step();
} catch (const CorruptDataError& cause) {
  throw CorruptSegmentError(path_, cause);
} catch (const std::system_error& cause) {
  if (is_resource_exhausted(cause.code())) throw;
  throw CorruptSegmentError(path_, cause);
}

class Segment::StoredTable : public TypedTable {
 public:
  StoredTable(const Segment& segment, const TableContents& contents)
      : segment_(segment), contents_(contents) {}

  const TableInfo& info() const override { return contents_.info; }

  std::vector<Column> column(std::size_t index) const override {
    return segment_.translate_errors([&] {
      std::vector<Column> parts;
      for (std::size_t i = index; i < contents_.blocks.size(); i += info().columns.size())
        parts.emplace_back(contents_.blocks[i]);
      return parts;
    });
  }

 private:
  const Segment& segment_;
  const TableContents& contents_;
};

Segment::Segment(const IndexStore& store, SegmentId id)
    : path_(store.location() / format_segment_name(id)) {
  translate_errors([&] {
    file_ = store.open(format_segment_name(id));
    const Bytes root = file_->read_root(IndexFileKind::segment);
    ByteReader in(root);
    if (in.get<SegmentId>() != id) throw CorruptDataError("it is another segment");
    in.get_fields(column_count_, table_bytes_, file_entries_block_);
    tables_ = in.get_list<SegmentTableEntry>();
    run_lists_ = in.get_list<BlockRef>();
  });
  contents_ = std::vector<Lazy<TableContents>>(tables_.size());
  runs_ = std::vector<Lazy<PostingRun>>(run_lists_.size());
}

Bytes Segment::read_block(const BlockRef& block) const {
  return translate_errors([&] { return file_->read(block); });
}

std::vector<FileEntry> Segment::read_file_entries() const {
  return translate_errors([&] {
    const Bytes bytes = file_->read(file_entries_block_);
    ByteReader in(bytes);
    return get_file_entries(in);
  });
}

TableDirectory Segment::read_directory(std::uint32_t table) const {
  return translate_errors(
      [&] { return TableDirectory::decode(file_->read(tables_[table].directory)); });
}

void Segment::verify() const {
  for (std::uint32_t table = 0; table < table_count(); ++table) {
    for (const BlockRef& block : read_directory(table).blocks) read_block(block);
  }
  translate_errors([&] {
    for (const BlockRef& run : run_lists_) PostingRun::verify(*file_, run);
  });
}

void Segment::check_unmodified() const {
  translate_errors([&] { file_->check_unmodified(); });
}

std::unique_ptr<TypedTable> Segment::open_table(std::uint32_t table) const {
  const TableContents& contents = contents_[table].get([&] {
    auto [info, blocks] = read_directory(table);
    return TableContents{std::move(info), {*file_, std::move(blocks)}};
  });
  return std::make_unique<StoredTable>(*this, contents);
}

std::vector<KeyOverlap> Segment::find_overlaps(std::span<const WeightedKey> keys) const {
  thread_local OverlapCounter counter;
  counter.reset(column_count_);
  translate_errors([&] {
    std::vector<PostingRun::Cursor> cursors;
    cursors.reserve(runs_.size());
    for (std::size_t i = 0; i < runs_.size(); ++i)
      cursors.emplace_back(runs_[i].get([&] { return PostingRun(*file_, run_lists_[i]); }));
    std::vector<std::uint32_t> columns;
    for (const WeightedKey& key : keys) {
      columns.clear();
      for (PostingRun::Cursor& cursor : cursors) cursor.find(key.key, columns);
      counter.add_key(key.row_count, columns);
    }
  });
  return counter.collect_overlaps(tables_);
}

}  // namespace lakelift
