#pragma once

#include <cstddef>

// Limits on the special cases in a script, beyond which it would embed the data instead of reading
// it. Set by hand, with no benchmark.

namespace lakelift::sql {

constexpr std::size_t kMaxNonDataRows = 200;     // distinct rows per table
constexpr std::size_t kMaxValueOverrides = 500;  // distinct raw values per column

}  // namespace lakelift::sql
