#include "catalog/corrections_errors.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "table/key.h"

namespace lakelift {
namespace {

constexpr std::size_t kMaxSuggestedNames = 3;
constexpr std::size_t kMaxComparedNameBytes = 256;

// Returns the smallest Levenshtein distance between `pattern` and a substring of `text`, so that
// "orders" is near "sales/orders.csv".
std::size_t compute_substring_distance(std::string_view pattern, std::string_view text) {
  std::vector<std::size_t> distances(text.size() + 1);
  for (const char c : pattern) {
    std::size_t diagonal = distances[0]++;
    for (std::size_t i = 1; i <= text.size(); ++i) {
      const std::size_t substitution = diagonal + (c == text[i - 1] ? 0 : 1);
      diagonal = distances[i];
      distances[i] = std::min({substitution, distances[i] + 1, distances[i - 1] + 1});
    }
  }
  return std::ranges::min(distances);
}

}  // namespace

EntryPath EntryPath::append(std::string_view suffix) const {
  EntryPath longer = *this;
  longer.path_ += suffix;
  return longer;
}

EntryPath EntryPath::with_field(std::string_view field) const {
  return append(fmt::format("{}{}", path_.empty() ? "" : ".", field));
}

EntryPath EntryPath::with_name(std::string_view name) const {
  return append(fmt::format("[\"{}\"]", name));
}

EntryPath EntryPath::with_index(std::size_t index) const {
  return append(fmt::format("[{}]", index));
}

InputError EntryPath::make_error(std::string_view cause, std::string_view remedy) const {
  return InputError(fmt::format("cannot use {}: {}", file_label_, cause),
                    {path_.empty() ? "" : "entry: " + path_,
                     remedy.empty() ? "" : fmt::format("try: {}", remedy)});
}

std::string format_nearest_names(std::string_view name, std::span<const std::string> candidates) {
  const std::string pattern = fold_text(name).substr(0, kMaxComparedNameBytes);
  // Among equally near names, the shorter one has less that `name` does not explain.
  std::vector<std::tuple<std::size_t, std::size_t, std::string_view>> ranking;
  ranking.reserve(candidates.size());
  for (const std::string& candidate : candidates) {
    ranking.emplace_back(compute_substring_distance(pattern, fold_text(candidate)),
                         candidate.size(), candidate);
  }
  std::ranges::sort(ranking);
  std::vector<std::string> nearest(std::min(ranking.size(), kMaxSuggestedNames));
  for (std::size_t i = 0; i < nearest.size(); ++i) nearest[i] = std::get<2>(ranking[i]);
  return format_quoted_names(nearest, " or ");
}

std::string format_quoted_names(std::span<const std::string> names,
                                std::string_view last_separator) {
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i > 0) text += i + 1 == names.size() ? last_separator : ", ";
    text += fmt::format("\"{}\"", names[i]);
  }
  return text;
}

}  // namespace lakelift
