#include "io/parquet/footer.h"

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <boost/algorithm/string/replace.hpp>
#include <boost/endian/conversion.hpp>

#include "lakelift/error.h"

namespace lakelift {
namespace {

constexpr std::string_view kParquetMagic = "PAR1";
constexpr std::string_view kEncryptedParquetMagic = "PARE";
constexpr std::size_t kTrailerBytes = sizeof(std::uint32_t) + kParquetMagic.size();

// The footer uses Thrift's compact protocol, where a string is a varint length followed by its
// bytes. No enclosing structure records a byte size, so a string's length can change freely.
std::string encode_thrift_string(const std::string& text) {
  std::string bytes;
  std::size_t length = text.size();
  for (; length >= 0x80; length >>= 7) bytes += static_cast<char>(length | 0x80);
  return bytes + static_cast<char>(length) + text;
}

}  // namespace

void check_parquet_magic(File& file) {
  const std::string magic = file.read_at(0, kParquetMagic.size());
  if (magic.empty()) throw InputError("empty file");
  if (magic == kEncryptedParquetMagic) throw InputError("encrypted Parquet file");
  if (magic != kParquetMagic) throw InputError("not a Parquet file");
  const std::uint64_t size = file.size();
  if (size < kParquetMagic.size() + kTrailerBytes ||
      file.read_at(size - kParquetMagic.size(), kParquetMagic.size()) != kParquetMagic) {
    throw InputError("truncated Parquet file");
  }
}

void rename_columns(File& file, std::span<const ColumnRename> renames) {
  if (renames.empty()) return;
  const std::uint64_t footer_end = file.size() - kTrailerBytes;
  std::string trailer = file.read_at(footer_end, kTrailerBytes);
  auto* const length = reinterpret_cast<unsigned char*>(trailer.data());
  const std::uint64_t footer_begin = footer_end - boost::endian::load_little_u32(length);

  std::string footer = file.read_at(footer_begin, footer_end - footer_begin);
  for (const auto& [from, to] : renames)
    boost::replace_all(footer, encode_thrift_string(from), encode_thrift_string(to));
  boost::endian::store_little_u32(length, footer.size());
  file.replace_tail(footer_begin, footer + trailer);
}

}  // namespace lakelift
