#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

// Hash functions that are stable across machines and runs, so their values may be persisted.

namespace lakelift {

std::uint64_t hash_string(std::string_view text, std::uint64_t seed = 0);
std::uint64_t hash_bytes(std::span<const std::byte> bytes, std::uint64_t seed = 0);

// SplitMix64's finalizer. It is a bijection, so distinct inputs never collide.
constexpr std::uint64_t hash_integer(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// Combines two hashes. Not commutative.
constexpr std::uint64_t hash_combine(std::uint64_t first, std::uint64_t second) {
  return hash_integer(hash_integer(first + 0x9e3779b97f4a7c15) + second);
}

}  // namespace lakelift
