#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <boost/pfr/core.hpp>

#include "base/bytes.h"

// Binary serialization between processes of the same release. The format is never persisted.

namespace lakelift {

// Serializes aggregates field by field. Specialize it for other classes.
template <typename T>
struct Serializer;

template <typename... Values>
void serialize(ByteWriter& out, const Values&... values) {
  (Serializer<Values>::put(out, values), ...);
}

template <typename T>
T deserialize(ByteReader& in) {
  return Serializer<T>::get(in);
}

template <typename T>
struct Serializer {
  static_assert(std::is_aggregate_v<T> || (TriviallyCopyable<T> && !std::is_pointer_v<T>));

  static void put(ByteWriter& out, const T& value) {
    if constexpr (std::is_aggregate_v<T>) {
      boost::pfr::for_each_field(value, [&](const auto& field) { serialize(out, field); });
    } else {
      out.put(value);
    }
  }

  static T get(ByteReader& in) {
    if constexpr (std::is_aggregate_v<T>) {
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return T{deserialize<boost::pfr::tuple_element_t<I, T>>(in)...};
      }(std::make_index_sequence<boost::pfr::tuple_size_v<T>>());
    } else {
      return in.get<T>();
    }
  }
};

template <>
struct Serializer<std::string> {
  static void put(ByteWriter& out, const std::string& text) { out.put_string(text); }
  static std::string get(ByteReader& in) { return std::string(in.get_string()); }
};

template <typename T>
struct Serializer<std::optional<T>> {
  static void put(ByteWriter& out, const std::optional<T>& value) {
    out.put(value.has_value());
    if (value) serialize(out, *value);
  }
  static std::optional<T> get(ByteReader& in) {
    return in.get<bool>() ? std::optional(deserialize<T>(in)) : std::nullopt;
  }
};

template <typename T>
struct Serializer<std::vector<T>> {
  static constexpr bool kIsScalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

  static void put(ByteWriter& out, const std::vector<T>& items) {
    if constexpr (kIsScalar) {
      out.put_list(items);
    } else {
      out.put(std::uint64_t{items.size()});
      for (const T& item : items) serialize(out, item);
    }
  }

  static std::vector<T> get(ByteReader& in) {
    if constexpr (kIsScalar) {
      return in.get_list<T>();
    } else {
      const auto count = in.get<std::uint64_t>();
      std::vector<T> items;
      while (items.size() < count) items.push_back(deserialize<T>(in));
      return items;
    }
  }
};

}  // namespace lakelift
