#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Worksheets store dates, times and codes as plain numbers; only the cell format differs.

namespace lakelift {

struct NumberFormat {
  enum class Kind { plain, date, date_time, time, duration };

  Kind kind = Kind::plain;
  std::size_t min_digits = 0;  // 5 for the format 00000
};

// Returns the format that Excel predefines for the numFmtId `id`.
NumberFormat get_builtin_number_format(std::size_t id);
// `code` is in Excel's notation, as in yyyy\-mm\-dd or #,##0.00;[Red]-#,##0.00.
NumberFormat parse_number_format(std::string_view code);

// The epoch of a workbook's serial dates.
enum class DateSystem { from_1900, from_1904 };

// Appends the number `stored` to `text` as an ISO date or time with millisecond precision, or else
// as the shortest text that round-trips. `format` never rounds or scales the value.
void append_xlsx_number(std::string_view stored, NumberFormat format, DateSystem date_system,
                        std::string& text);

}  // namespace lakelift
