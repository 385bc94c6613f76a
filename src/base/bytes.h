#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

// Flat binary records that are read without copying. Arrays are aligned to 8 bytes.

namespace lakelift {

static_assert(std::endian::native == std::endian::little, "stored numbers are little-endian");

using Bytes = std::vector<std::byte>;
using ByteView = std::span<const std::byte>;

constexpr std::size_t align_to_8(std::size_t size) { return (size + 7) / 8 * 8; }

// Thrown when serialized data is truncated or fails validation.
class CorruptDataError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename T>
concept TriviallyCopyable = std::is_trivially_copyable_v<T>;

// Appends values to a growing byte buffer.
class ByteWriter {
 public:
  template <TriviallyCopyable T>
  void put(const T& value) {
    append(&value, sizeof value);
  }

  void put_string(std::string_view text) {
    put(static_cast<std::uint32_t>(text.size()));
    append(text.data(), text.size());
  }

  // Appends each of `fields` with put_string() or put().
  template <typename... Fields>
  void put_fields(const Fields&... fields) {
    (put_field(fields), ...);
  }

  // Appends `items` without their count, which the caller must pass to get_array().
  template <TriviallyCopyable T>
  void put_array(const std::vector<T>& items) {
    bytes_.resize(align_to_8(bytes_.size()));
    append(items.data(), items.size() * sizeof(T));
  }

  // Appends the number of `items`, followed by the items.
  template <TriviallyCopyable T>
  void put_list(const std::vector<T>& items) {
    put(std::uint64_t{items.size()});
    put_array(items);
  }

  Bytes take() && { return std::move(bytes_); }

 private:
  void put_field(const std::string& field) { put_string(field); }
  void put_field(const TriviallyCopyable auto& field) { put(field); }

  void append(const void* data, std::size_t size) {
    const std::size_t end = bytes_.size();
    bytes_.resize(end + size);
    if (size > 0) std::memcpy(bytes_.data() + end, data, size);
  }

  Bytes bytes_;
};

// Reads the output of a ByteWriter. Throws CorruptDataError on a read past the end.
// `bytes` must be aligned to 8 bytes and outlive the returned views.
class ByteReader {
 public:
  explicit ByteReader(ByteView bytes) : bytes_(bytes) {}

  template <TriviallyCopyable T>
  T get() {
    T value;
    std::memcpy(&value, advance(1, sizeof value), sizeof value);
    return value;
  }

  std::string_view get_string() {
    const auto size = get<std::uint32_t>();
    return {reinterpret_cast<const char*>(advance(size, 1)), size};
  }

  template <typename... Fields>
  void get_fields(Fields&... fields) {
    (get_field(fields), ...);
  }

  template <TriviallyCopyable T>
  std::span<const T> get_array(std::size_t count) {
    advance(align_to_8(position_) - position_, 1);
    return {reinterpret_cast<const T*>(advance(count, sizeof(T))), count};
  }

  template <TriviallyCopyable T>
  std::vector<T> get_list() {
    const auto items = get_array<T>(get<std::uint64_t>());
    return {items.begin(), items.end()};
  }

 private:
  void get_field(std::string& field) { field = get_string(); }
  template <TriviallyCopyable T>
  void get_field(T& field) {
    field = get<T>();
  }

  const std::byte* advance(std::size_t count, std::size_t size) {
    if (count > (bytes_.size() - position_) / size) throw CorruptDataError("a record is truncated");
    const std::byte* start = bytes_.data() + position_;
    position_ += count * size;
    return start;
  }

  ByteView bytes_;
  std::size_t position_ = 0;
};

}  // namespace lakelift
