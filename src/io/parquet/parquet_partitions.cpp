#include "io/parquet/parquet_partitions.h"

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <map>
#include <utility>

#include "base/text.h"
#include "io/parquet/parquet_format.h"
#include "io/text_stream.h"

namespace lakelift {
namespace {

// Returns `text` unchanged unless it decodes to valid UTF-8: some writers do not escape %.
std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char* digits = text.data() + i + 1;
    unsigned char byte = 0;
    const bool is_escape = text[i] == '%' && i + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += is_escape ? static_cast<char>(byte) : text[i];
    if (is_escape) i += 2;
  }
  return is_utf8(decoded) ? decoded : std::string(text);
}

std::string_view get_file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view get_stem(std::string_view name) { return name.substr(0, name.find('.')); }

bool is_hex(std::string_view text, std::size_t length) {
  return text.size() == length && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

// Returns whether `name` follows a naming scheme that only dataset writers use.
bool is_fragment_name(std::string_view name) {
  for (const std::string_view prefix : {"part-r-", "part-m-", "part-", "part."}) {
    if (consume_prefix(name, prefix)) return !name.empty() && is_digit(name.front());
  }
  // pyarrow's write_to_dataset: a random id, then a sequence number.
  return name.find('-') == 32 && is_hex(name.substr(0, 32), 32) &&
         is_all_digits(get_stem(name.substr(33)));
}

// Returns whether `name` continues a sequence that starts at data_0 (DuckDB) or 00000000 (Polars).
// Without that first file, data_2019 or 20190101 is more likely a separate table.
bool is_sequence_name(std::string_view name, bool has_data_0, bool has_zeros) {
  name = get_stem(name);
  if (consume_prefix(name, "data_")) return has_data_0 && is_all_digits(name);
  return has_zeros && is_hex(name, 8);
}

std::string remove_digits(std::string_view name) {
  std::string rest(name);
  std::erase_if(rest, is_digit);
  return rest;
}

// Returns a key that sorts like `path` with its digit runs compared numerically.
std::string make_natural_sort_key(std::string_view path) {
  constexpr std::size_t kWidth = 20;
  std::string key;
  while (!path.empty()) {
    const std::size_t digit_count = get_leading_digits(path).size();
    if (digit_count > 0) key.append(kWidth - std::min(digit_count, kWidth), '0');
    const std::size_t length = std::max<std::size_t>(digit_count, 1);
    key += path.substr(0, length);
    path.remove_prefix(length);
  }
  return key;
}

}  // namespace

std::optional<std::vector<PartitionKey>> parse_partition_keys(std::string_view path) {
  std::vector<PartitionKey> keys;
  for (std::size_t slash = path.find('/'); slash != std::string::npos; slash = path.find('/')) {
    const std::size_t equals = path.find('=');
    if (equals > slash) return std::nullopt;
    std::string name(trim(percent_decode(path.substr(0, equals))));
    if (name.empty()) return std::nullopt;
    std::string value = percent_decode(path.substr(equals + 1, slash - equals - 1));
    if (value == "__HIVE_DEFAULT_PARTITION__") value.clear();
    keys.push_back({std::move(name), std::move(value)});
    path.remove_prefix(slash + 1);
  }
  return keys;
}

void sort_fragments(std::vector<std::string>& paths) {
  std::vector<std::pair<std::string, std::string>> keyed;
  keyed.reserve(paths.size());
  for (const std::string& path : paths) keyed.emplace_back(make_natural_sort_key(path), path);
  std::ranges::sort(keyed);
  for (std::size_t i = 0; i < paths.size(); ++i) paths[i] = std::move(keyed[i].second);
}

std::string_view find_partitioned_directory(std::string_view path) {
  if (!parquet_format.matches(path)) return {};
  while (true) {
    const std::size_t slash = path.rfind('/');
    if (slash == std::string_view::npos) return {};
    path = path.substr(0, slash);
    if (path.find('=', path.rfind('/') + 1) == std::string_view::npos) return path;
  }
}

bool is_partitioned_table(std::span<const std::string> files) {
  const auto to_stem = [](std::string_view path) { return get_stem(get_file_name(path)); };
  const bool has_data_0 = std::ranges::find(files, "data_0", to_stem) != files.end();
  const bool has_zeros = std::ranges::find(files, "00000000", to_stem) != files.end();

  bool found_fragment = false;
  std::map<std::string_view, std::string> directory_patterns;
  for (const std::string_view path : files) {
    const std::string_view name = get_file_name(path);
    const bool is_parquet = parquet_format.matches(name);
    if (!is_parquet && to_lower(get_stem(name)) == "readme") continue;
    const auto keys = parse_partition_keys(path);
    if (!is_parquet || !keys) return false;
    found_fragment = true;
    if (is_fragment_name(name) || is_sequence_name(name, has_data_0, has_zeros)) continue;
    if (keys->empty()) return false;
    // Any name is valid in a partition, but sales.parquet next to stores.parquet is two tables.
    const bool is_random = name.size() >= 32 && is_hex(name.substr(0, 8), 8);
    const std::string pattern = is_random ? "" : remove_digits(name);
    const std::string_view directory = path.substr(0, path.size() - name.size());
    if (directory_patterns.try_emplace(directory, pattern).first->second != pattern) return false;
  }
  return found_fragment;
}

}  // namespace lakelift
