#include "index/postings.h"

#include <algorithm>
#include <utility>

#include <hwy/contrib/sort/vqsort.h>

namespace lakelift {
namespace {

constexpr std::size_t kKeysPerPage = 128;

// LEB128: seven bits per byte, lowest first, with the top bit set on all but the last byte.
void put_varint(std::vector<std::uint8_t>& out, std::uint32_t number) {
  for (; number >= 0x80; number >>= 7) out.push_back(number | 0x80);
  out.push_back(number);
}

void decode_deltas(std::span<const std::uint8_t> deltas, std::vector<std::uint32_t>& columns) {
  std::uint32_t column = 0;
  int shift = 0;
  for (const std::uint8_t byte : deltas) {
    column += (byte & 0x7fU) << shift;
    shift = byte < 0x80 ? 0 : shift + 7;
    if (shift == 0) columns.push_back(column);
  }
}

}  // namespace

BlockRef PostingBuffer::write_run(AtomicFileWriter& file) {
  static_assert(sizeof(Posting) == sizeof(hwy::uint128_t));
  hwy::VQSort(reinterpret_cast<hwy::uint128_t*>(postings_.data()), postings_.size(),
              hwy::SortAscending());
  const auto end = std::ranges::unique(postings_).begin();

  std::vector<KeyHash> first_keys;
  std::vector<BlockRef> pages;
  std::vector<KeyHash> keys;
  std::vector<std::uint32_t> offsets;
  std::vector<std::uint8_t> deltas;
  for (auto next = postings_.begin(); next != end;) {
    keys.clear();
    offsets = {0};
    deltas.clear();
    while (next != end && keys.size() < kKeysPerPage) {
      const std::uint64_t key = next->key;
      for (std::uint64_t previous = 0; next != end && next->key == key; ++next)
        put_varint(deltas, next->column - std::exchange(previous, next->column));
      keys.push_back(KeyHash{key});
      offsets.push_back(deltas.size());
    }
    ByteWriter page;
    page.put_list(keys);
    page.put_array(offsets);
    page.put_array(deltas);
    first_keys.push_back(keys.front());
    pages.push_back(write_block(file, std::move(page).take()));
  }
  postings_.clear();

  ByteWriter list;
  list.put_list(first_keys);
  list.put_list(pages);
  return write_block(file, std::move(list).take());
}

struct PostingRun::PageList {
  PageList(const BlockFile& file, const BlockRef& run) {
    const Bytes bytes = file.read(run);
    ByteReader in(bytes);
    first_keys = in.get_list<KeyHash>();
    pages = in.get_list<BlockRef>();
  }

  std::vector<KeyHash> first_keys;
  std::vector<BlockRef> pages;
};

PostingRun::PostingRun(const BlockFile& file, const BlockRef& run)
    : PostingRun(file, PageList(file, run)) {}

PostingRun::PostingRun(const BlockFile& file, PageList list)
    : first_keys_(std::move(list.first_keys)),
      pages_(file, std::move(list.pages)),
      was_read_(pages_.size()) {}

void PostingRun::Cursor::find(KeyHash key, std::vector<std::uint32_t>& columns) {
  const std::span<const KeyHash> first_keys = run_->first_keys_;
  const bool is_loaded = next_page_ > 0 && key >= first_keys[next_page_ - 1] &&
                         (next_page_ == first_keys.size() || key < first_keys[next_page_]);
  if (!is_loaded) {
    const auto after = std::ranges::upper_bound(first_keys, key);
    if (after == first_keys.begin()) return;
    load_page(after - first_keys.begin() - 1);
  }
  const auto found = std::ranges::lower_bound(keys_, key);
  if (found == keys_.end() || *found != key) return;
  const std::size_t i = found - keys_.begin();
  decode_deltas(deltas_.subspan(offsets_[i], offsets_[i + 1] - offsets_[i]), columns);
}

// Caches a page only on its second use: most are used once, and allocation costs more than a read.
void PostingRun::Cursor::load_page(std::size_t page) {
  const bool is_first_use = !run_->was_read_[page].exchange(true, std::memory_order_relaxed);
  if (is_first_use) run_->pages_.read(page, scratch_);
  ByteReader in(is_first_use ? ByteView(scratch_) : run_->pages_[page]);
  keys_ = in.get_array<KeyHash>(in.get<std::uint64_t>());
  offsets_ = in.get_array<std::uint32_t>(keys_.size() + 1);
  deltas_ = in.get_array<std::uint8_t>(offsets_.back());
  next_page_ = page + 1;
}

void PostingRun::verify(const BlockFile& file, const BlockRef& run) {
  const PageList list(file, run);
  for (const BlockRef& page : list.pages) file.read(page);
}

}  // namespace lakelift
