#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "table/text_table.h"

// The thresholds of reading. All are set by hand. Unless a heading names one, no benchmark measures
// their effect: `./dev bench reading` gives pandas the delimiter and header that lakelift found.

namespace lakelift {

// Size limits. A lake file that exceeds one is skipped; an input table is rejected.

constexpr std::size_t kMaxColumnCount = 50'000;
constexpr std::size_t kMaxCellBytes = TextRows::kMaxCellBytes;
constexpr std::size_t kMaxCellMegabytes = (kMaxCellBytes + 1) >> 20;  // for messages
constexpr std::size_t kMaxRowBytes = TextRows::kMaxRowBytes;
constexpr std::size_t kMaxJsonDepth = 64;          // nesting levels
constexpr std::uint64_t kMaxExpansionRatio = 200;  // expanded size over stored size
// The ratio is not enforced up to this size, since small repetitive files compress very well.
constexpr std::uint64_t kExpansionExemptBytes = std::uint64_t{64} << 20;
// Parquet run-length encodes equal values, so valid files far exceed kMaxExpansionRatio. The
// expanded size of a table is its text plus 8 bytes per cell.
constexpr std::uint64_t kMaxParquetExpansionRatio = 10'000;
constexpr std::uint64_t kParquetExemptBytes = std::uint64_t{1} << 30;
// DuckDB reads wider decimals as doubles, sometimes incorrectly: 1.25 becomes 20971520.
constexpr std::int64_t kMaxParquetDecimalDigits = 38;
// Bounds the DOM of one element. Excel's widest row has 16,384 cells of a few tags each.
constexpr std::size_t kMaxXmlTagsPerElement = 1'000'000;

// Dialect detection. A score is the fraction of lines that a delimiter splits, plus the fraction
// that have the modal cell count, plus the weighted fraction of numeric cells.

// The prefix from which the dialect and the header are detected, independent of the part size.
constexpr std::size_t kDialectDetectionBytes = std::size_t{2} << 20;
constexpr std::size_t kDialectSampleLines = 64;
constexpr std::size_t kDialectNumericProbeCells = 8;  // per line
constexpr double kDialectNumericWeight = 0.5;
// To override the extension, since a few cells of a one-column file may contain any character.
constexpr double kMinDelimiterScore = 0.8;
// Prose also contains spaces, but not the same number on nearly every line.
constexpr double kMinSpaceDelimiterScore = 1.8;

// Header detection.

constexpr std::size_t kHeaderSearchRows = 100;  // after any leading comment block
constexpr std::size_t kMaxTitleRows = 40;
// A row with at most this fraction of a full row's cells is a title.
constexpr double kMaxTitleFillFraction = 0.5;
// A candidate row is compared with this many rows below it, in this many columns.
constexpr std::size_t kHeaderSampleRows = 20;
constexpr std::size_t kHeaderSampleColumns = 64;
// A column with at most this many numbers for each word is text.
constexpr std::size_t kMaxTextColumnNumbersPerWord = 2;
// In a table of text, a row is data if this many of its cells recur below it.
constexpr std::size_t kMinRepeatedCellsInDataRow = 2;
// This many evenly spaced numbers are column names, as in 0, 1, 2.
constexpr std::size_t kMinNumberedColumns = 3;
// A year in the first range is a column name, unless a value below it is in the second.
constexpr double kMinHeaderYear = 1000;
constexpr double kMaxHeaderYear = 2200;
constexpr double kMinYearLikeValue = 500;
constexpr double kMaxYearLikeValue = 5000;

// Notes and footers. `./dev bench reading` compares the remaining rows with those of pandas.

// A first column with a cell of this many words is free text, so its cells may resemble notes.
constexpr std::size_t kMinProseWords = 8;
constexpr std::size_t kMinSentenceWords = 4;
// Text with up to this multiple of the longest key's words may itself be a key.
constexpr std::size_t kMaxKeyWordRatio = 2;
// A sentence, unlike a name or title, has over this fraction of its later words in lowercase.
constexpr double kSentenceLowercaseFraction = 0.75;
constexpr std::size_t kMinFooterSeparatorLength = 3;  // dashes in one cell

// The totals row of an input table.

// Allows for values that were rounded after they were summed.
constexpr double kTotalTolerance = 1e-3;   // fraction of the total
constexpr std::size_t kMinTotalTerms = 2;  // non-zero values

// JSON, worksheets and lake files.

// An array of records is the table if it is over this fraction of the enclosing object's bytes.
constexpr double kWrappedRecordsFraction = 0.5;
constexpr std::size_t kMaxSheetEmptyRows = 1000;  // a longer run is shortened to this
constexpr std::size_t kMaxSheetZeroPadding = 32;  // digits, for a number format such as 00000
// Upper bound: some file systems store timestamps with a resolution of two seconds.
constexpr std::chrono::seconds kFileTimeResolution{3};

}  // namespace lakelift
