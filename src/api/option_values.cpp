#include "api/option_values.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <map>
#include <system_error>

#include <fmt/format.h>

#include "base/text.h"
#include "lakelift/error.h"

namespace lakelift {

void check_option_minimum(std::string_view flag, std::string_view text) {
  static const std::map<std::string_view, double> minimums{{"--batch", 1},
                                                           {"--clusters", 2},
                                                           {"--command-seconds", 0},
                                                           {"--epsilon", 0},
                                                           {"--max-association", 0},
                                                           {"--max-columns", 1},
                                                           {"--max-queries", 1},
                                                           {"--max-seconds", 0},
                                                           {"--min-gain", 0},
                                                           {"--min-match", 0},
                                                           {"--seed", 0},
                                                           {"--tables", 1},
                                                           {"--tau", 1},
                                                           {"--threads", 1},
                                                           {"--top", 1}};
  const auto entry = minimums.find(flag);
  if (entry == minimums.end()) return;

  const double minimum = entry->second;
  double number = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  if (parsed.ec == std::errc() && number >= minimum) return;
  throw InputError(fmt::format("\"{}\" is not a number of at least {}", text, minimum));
}

std::size_t parse_byte_size(std::string_view text) {
  constexpr std::string_view kUnitPrefixes = "kmgtpe";
  constexpr std::string_view kDigitSeparators = ",_'";
  std::string normalized = to_lower(trim(text));
  std::erase_if(normalized, [&](char c) { return kDigitSeparators.find(c) != std::string::npos; });

  std::size_t count = 0;
  const char* end = normalized.data() + normalized.size();
  const auto parsed = std::from_chars(normalized.data(), end, count);
  std::string_view unit = trim({parsed.ptr, end});
  std::size_t shift = 0;
  if (unit.find_first_of(kUnitPrefixes) == 0) {
    shift = 10 * (kUnitPrefixes.find(unit.front()) + 1);
    unit.remove_prefix(1);
    consume_prefix(unit, "i");
  }
  consume_prefix(unit, "b");
  if (parsed.ec != std::errc() || !unit.empty() ||
      count > std::numeric_limits<std::size_t>::max() >> shift) {
    throw InputError(fmt::format("\"{}\" is not an integer size such as 512MB or 4GB", text));
  }
  return count << shift;
}

Task parse_task(std::string_view text) {
  if (text == "regression") return Task::regression;
  if (text == "classification") return Task::classification;
  throw InputError(fmt::format("{} not in {{regression,classification}}", text));
}

OnDrift parse_on_drift(std::string_view text) {
  if (text == "error") return OnDrift::error;
  if (text == "warn") return OnDrift::warn;
  throw InputError(fmt::format("{} not in {{error,warn}}", text));
}

EncodingRule parse_encoding_rule(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  if (equals == std::string::npos) return {.encoding = text};
  return {text.substr(0, equals), text.substr(equals + 1)};
}

std::vector<std::string> split_key_names(std::string key, const Table& table) {
  const std::vector<std::string> columns = table.column_names();
  std::vector<std::string> names;
  while (!key.empty()) {
    std::size_t end = std::min(key.find(','), key.size());
    for (const std::string& column : columns)
      if ((key + ',').starts_with(column + ',')) end = std::max(end, column.size());
    names.push_back(key.substr(0, end));
    key.erase(0, end + 1);
  }
  return names;
}

}  // namespace lakelift
