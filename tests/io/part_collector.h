#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "io/parts.h"
#include "lakelift/error.h"

namespace lakelift {

// Collects a reader's parts into one table and checks that they satisfy the PartSink contract.
class PartCollector {
 public:
  PartSink make_sink() {
    return [this](const TextTable& part, bool is_last) { add_part(part, is_last); };
  }

  std::size_t part_count() const { return part_count_; }

  // Returns the header line and one line per row, with cells separated by |.
  std::vector<std::string> to_lines() const {
    EXPECT_TRUE(finished_);
    std::vector<std::string> lines{format_line(names_)};
    for (const auto& row : rows_) lines.push_back(format_line(row));
    return lines;
  }

 private:
  void add_part(const TextTable& part, bool is_last) {
    EXPECT_FALSE(finished_);
    names_.insert(names_.end(), part.names.begin() + names_.size(), part.names.end());
    EXPECT_EQ(names_, part.names);
    for (std::size_t row = 0; row < part.rows.size(); ++row) {
      auto& cells = rows_.emplace_back();
      for (std::size_t i = 0; i < names_.size(); ++i) cells.emplace_back(part.rows.at(row, i));
    }
    ++part_count_;
    finished_ = is_last;
  }

  std::string format_line(const std::vector<std::string>& cells) const {
    std::string line;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      line.append(i > 0 ? "|" : "").append(i < cells.size() ? cells[i] : "");
    }
    return line;
  }

  std::vector<std::string> names_;
  std::vector<std::vector<std::string>> rows_;
  std::size_t part_count_ = 0;
  bool finished_ = false;
};

// Matches a callable that throws InputError with `reason` in its message.
inline auto throws_input_error(const std::string& reason) {
  return testing::ThrowsMessage<InputError>(testing::HasSubstr(reason));
}

inline std::string repeat_text(const std::string& text, std::size_t count) {
  std::string result;
  for (std::size_t i = 0; i < count; ++i) result += text;
  return result;
}

}  // namespace lakelift
