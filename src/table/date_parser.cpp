#include "table/date_parser.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>

#include "base/text.h"
#include "table/parameters.h"

namespace lakelift {
namespace {

// Consumes date tokens from the front of a cell. A failed `consume*` call consumes nothing.
class DateCursor {
 public:
  struct Digits {
    int value = 0;  // of the first nine digits
    std::size_t count = 0;

    bool has_one_or_two() const { return count == 1 || count == 2; }
  };

  explicit DateCursor(std::string_view cell) : remaining_(cell) {}

  bool at_end() const { return remaining_.empty(); }
  char peek(std::size_t offset = 0) const {
    return offset < remaining_.size() ? remaining_[offset] : '\0';
  }

  bool consume(char c) {
    if (!remaining_.starts_with(c)) return false;
    remaining_.remove_prefix(1);
    return true;
  }
  bool consume(std::string_view text) { return consume_prefix(remaining_, text); }

  // Consumes one of `characters` and returns it, or returns the null character.
  char consume_one_of(std::string_view characters) {
    const char next = peek();
    return std::ranges::count(characters, next) > 0 && consume(next) ? next : '\0';
  }

  void skip(std::string_view characters) {
    while (consume_one_of(characters)) continue;
  }

  Digits consume_digits() {
    Digits digits;
    for (; is_digit(peek(digits.count)); ++digits.count) {
      if (digits.count < 9) digits.value = digits.value * 10 + (remaining_[digits.count] - '0');
    }
    remaining_.remove_prefix(digits.count);
    return digits;
  }

  // Consumes `word` as a whole word, ignoring case. `word` must be lower case.
  bool consume_word(std::string_view word) {
    if (count_common_prefix(word) < word.size() || is_letter(peek(word.size()))) return false;
    remaining_.remove_prefix(word.size());
    return true;
  }

  // Consumes one of `names` or a prefix of 3+ letters. Returns its 1-based index, or 0 if none.
  int consume_name(std::span<const std::string_view> names) {
    const std::size_t size = std::ranges::find_if_not(remaining_, is_letter) - remaining_.begin();
    for (std::size_t i = 0; size >= 3 && i < names.size(); ++i) {
      if (count_common_prefix(names[i]) < size) continue;
      remaining_.remove_prefix(size);
      return static_cast<int>(i + 1);
    }
    return 0;
  }

 private:
  std::size_t count_common_prefix(std::string_view word) const {
    std::size_t size = 0;
    while (size < word.size() && to_lower(peek(size)) == word[size]) ++size;
    return size;
  }

  std::string_view remaining_;
};

constexpr auto kMonthNames =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                     "august", "september", "october", "november", "december"});
constexpr auto kWeekdayNames = std::to_array<std::string_view>(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
constexpr std::string_view kNameSeparators = " ,-/.";

// Databases use 9999 for "no end date".
bool is_likely_year(int year) {
  return (year >= kMinDateYear && year <= kMaxDateYear) || year == 9999;
}

// A recursive-descent parser. Each parse_* method continues at the cursor and returns whether the
// cell can still be a date.
class DateTimeParser {
 public:
  explicit DateTimeParser(std::string_view cell) : cursor_(cell) {}

  std::optional<DateTimeFields> parse() {
    if (!parse_date()) return std::nullopt;
    if (!cursor_.at_end() && !(fields_.unit == TimeUnit::day && parse_time_after_date())) return {};
    return cursor_.at_end() ? std::optional(fields_) : std::nullopt;
  }

 private:
  using Digits = DateCursor::Digits;

  bool parse_date() {
    if (!is_digit(cursor_.peek())) {
      if (cursor_.consume_word("q"))
        return parse_quarter() && parse_year() && !fields_.has_short_year;
      if (cursor_.consume_name(kWeekdayNames)) cursor_.skip(" ,.");
      if (!is_digit(cursor_.peek())) return parse_month_name() && parse_after_month_name();
    }
    const Digits first = cursor_.consume_digits();
    if (first.count == 4) return parse_after_year(first.value);
    if (first.count == 8) return parse_packed_date(first.value);
    if (!first.has_one_or_two()) return false;
    return is_digit(cursor_.peek(1)) ? parse_after_number(first) : parse_after_day(first.value);
  }

  // Parses 2012-04-03, 2012/4/3, 2012-Apr-03, 2012-04, 2012M04 or 2012 Q1.
  bool parse_after_year(int year) {
    fields_.year = year;
    const char separator = cursor_.consume_one_of("-/. ");
    if (!is_digit(cursor_.peek())) return is_likely_year(year) && parse_named_period(separator);
    const Digits month = cursor_.consume_digits();
    fields_.month = month.value;
    if (separator == ' ' || !month.has_one_or_two()) return false;
    if (cursor_.at_end()) {
      fields_.unit = TimeUnit::month;
      fields_.may_be_range = month.value > year % 100;
      return separator != '.' && month.count == 2 && is_likely_year(year);
    }
    if (!cursor_.consume(separator)) return false;
    const Digits day = cursor_.consume_digits();
    fields_.day = day.value;
    const bool is_iso = separator == '-' && month.count == 2 && day.count == 2;
    return day.has_one_or_two() && (is_iso || is_likely_year(year));
  }

  bool parse_named_period(char separator) {
    if (cursor_.consume_word("q")) return parse_quarter();
    if (cursor_.consume_word("m")) {
      fields_.unit = TimeUnit::month;
      return parse_small_number(fields_.month);
    }
    cursor_.skip(" ,");
    if (!parse_month_name()) return false;
    if (!cursor_.at_end())
      return (separator == '\0' || cursor_.consume(separator)) && parse_small_number(fields_.day);
    fields_.unit = TimeUnit::month;
    return true;
  }

  // Parses 20120403T100000. Without the time, the cell is a number.
  bool parse_packed_date(int digits) {
    fields_.year = digits / 10'000;
    fields_.month = digits / 100 % 100;
    fields_.day = digits % 100;
    return cursor_.peek() == 'T' && is_likely_year(fields_.year);
  }

  // Parses 03/04/2012, 03.04.12 or 04/2012.
  bool parse_after_number(Digits first) {
    const char separator = cursor_.consume_one_of("/.-");
    if (!separator) return false;
    const Digits second = cursor_.consume_digits();
    if (second.count == 4) {
      fields_ = {.year = second.value, .month = first.value, .unit = TimeUnit::month};
      return is_likely_year(fields_.year) &&
             (separator == '/' || (separator == '-' && first.count == 2));
    }
    fields_ = {.month = second.value,
               .day = first.value,
               .year_is_last = true,
               .is_dotted = separator == '.'};
    if (!second.has_one_or_two() || !cursor_.consume(separator) || !parse_year()) return false;
    // Rejects versions such as 1.2.10 and scores such as 9-4-12.
    const bool is_padded = first.count == 2 && second.count == 2;
    return !fields_.has_short_year || separator == '/' || is_padded || !cursor_.at_end();
  }

  // Parses 3 Apr 2012, 03-Apr-12, 3APR2012 or "3rd of April, 2012".
  bool parse_after_day(int day) {
    fields_.day = day;
    skip_ordinal();
    cursor_.skip(kNameSeparators);
    cursor_.consume("of ");
    return parse_month_name() && parse_year();
  }

  // Parses Apr 2012, Apr-12, "April 3, 2012" or Apr 3 10:00:00 2012.
  bool parse_after_month_name() {
    if (cursor_.peek() == '-' && cursor_.peek(3) == '\0') {
      fields_.unit = TimeUnit::month;
      return parse_year();
    }
    cursor_.skip(kNameSeparators);
    const Digits next = cursor_.consume_digits();
    if (next.count == 4) {
      fields_.year = next.value;
      fields_.unit = TimeUnit::month;
      return is_likely_year(fields_.year);
    }
    fields_.day = next.value;
    skip_ordinal();
    cursor_.skip(kNameSeparators);
    if (cursor_.peek(2) == ':' && !parse_time_of_day()) return false;
    return next.has_one_or_two() && parse_year();
  }

  void skip_ordinal() {
    for (const std::string_view suffix : {"st", "nd", "rd", "th"}) {
      if (cursor_.consume_word(suffix)) return;
    }
  }

  bool parse_month_name() {
    fields_.month = cursor_.consume_name(kMonthNames);
    return fields_.month != 0;
  }

  bool parse_small_number(int& part) {
    const Digits digits = cursor_.consume_digits();
    part = digits.value;
    return digits.has_one_or_two();
  }

  bool parse_quarter() {
    const Digits digits = cursor_.consume_digits();
    if (digits.count != 1) return false;
    fields_.month = 3 * digits.value - 2;
    fields_.unit = TimeUnit::quarter;
    return true;
  }

  bool parse_year() {
    if (!fields_.year_is_last) cursor_.skip(kNameSeparators);
    const Digits digits = cursor_.consume_digits();
    fields_.year = digits.value;
    fields_.has_short_year = digits.count == 2;
    if (fields_.has_short_year) fields_.year += digits.value < kTwoDigitYearPivot ? 2000 : 1900;
    return fields_.has_short_year || (digits.count == 4 && is_likely_year(fields_.year));
  }

  bool parse_time_after_date() {
    // SAS and web log format. Requires seconds, or 3 Apr 10:00:00 would parse as the year 2010.
    if (cursor_.consume(':')) return cursor_.peek(5) == ':' && parse_time_of_day();
    if (cursor_.consume_one_of("Tt")) return parse_time_of_day(/*is_iso=*/true);
    if (!cursor_.consume_one_of(" ,")) return false;
    cursor_.skip(" ");
    cursor_.consume("at ");
    return parse_time_of_day();
  }

  // Parses 10:00, 10:00:00.250 or 10 PM, with an optional zone; if `is_iso`, also 10, 1000, 100000.
  bool parse_time_of_day(bool is_iso = false) {
    std::array<int, 3> parts{};
    const std::size_t count = parse_time_parts(parts, is_iso);
    auto [hour, minute, second] = parts;
    if (count == 0) return false;
    if (count == 3 && cursor_.consume_one_of(".,") && !parse_fraction()) return false;

    if (!cursor_.consume("\u202f")) cursor_.skip(" ");  // the narrow space that ICU puts before PM
    const bool is_pm = cursor_.consume_word("pm") || cursor_.consume_word("p.m.");
    if (is_pm || cursor_.consume_word("am") || cursor_.consume_word("a.m.")) {
      if (hour > 12) return false;
      hour = hour % 12 + (is_pm ? 12 : 0);
    } else if (count == 1 && !is_iso) {
      return false;
    }
    // 24:00 is the end of the day, and a leap second carries into the next minute.
    if (minute > 59 || second > 60) return false;
    fields_.time_of_day = (hour * 60 + minute) * 60 + second;
    fields_.unit = count == 1 ? TimeUnit::hour : TimeUnit::instant;
    if (fields_.time_of_day > kDaySeconds) return false;
    return parse_time_zone(/*may_end_range=*/count == 2 && !is_iso);
  }

  // Parses hour, minute and second into `parts`. Returns how many are present, or 0 if malformed.
  std::size_t parse_time_parts(std::array<int, 3>& parts, bool may_be_packed) {
    Digits digits = cursor_.consume_digits();
    if (may_be_packed && (digits.count == 4 || digits.count == 6)) {
      for (auto i = digits.count / 2; i-- > 0; digits.value /= 100) parts[i] = digits.value % 100;
      return digits.count / 2;
    }
    if (!digits.has_one_or_two()) return 0;
    parts[0] = digits.value;
    std::size_t count = 1;
    for (; count < parts.size() && cursor_.consume(':'); ++count) {
      digits = cursor_.consume_digits();
      if (digits.count != 2) return 0;
      parts[count] = digits.value;
    }
    return count;
  }

  bool parse_fraction() {
    const Digits digits = cursor_.consume_digits();
    fields_.micros = digits.value;
    for (std::size_t i = digits.count; i < 6; ++i) fields_.micros *= 10;
    for (std::size_t i = std::min<std::size_t>(digits.count, 9); i > 6; --i) fields_.micros /= 10;
    return digits.count > 0;
  }

  // Parses Z, UTC, GMT+2, -04:00, +0530 or +0000 UTC. Ambiguous names such as CST are rejected.
  bool parse_time_zone(bool may_end_range) {
    const auto consume_utc = [&] {
      cursor_.skip(" ");
      return cursor_.consume_word("z") || cursor_.consume_word("utc") ||
             cursor_.consume_word("gmt");
    };
    if (consume_utc()) fields_.utc_offset = 0;
    const char sign = cursor_.consume_one_of("+-");
    if (!sign) return true;
    std::array<int, 3> parts{};
    if (parse_time_parts(parts, /*may_be_packed=*/true) == 0) return false;
    const auto [hours, minutes, seconds] = parts;
    const int offset = (hours * 60 + minutes) * 60 + seconds;
    fields_.may_be_range = may_end_range && sign == '-' && offset > fields_.time_of_day;
    fields_.utc_offset = sign == '-' ? -offset : offset;
    fields_.time_of_day -= *fields_.utc_offset;
    consume_utc();
    return hours <= 14 && minutes <= 59 && seconds <= 59;
  }

  DateCursor cursor_;
  DateTimeFields fields_;
};

}  // namespace

std::optional<DateTimeFields> DateTimeFields::parse(std::string_view cell) {
  // The shortest format is 2012Q1; the longest has a full weekday, month and time zone.
  if (cell.size() < 6 || cell.size() > 64) return std::nullopt;
  return DateTimeParser(cell).parse();
}

std::optional<Timestamp> DateTimeFields::to_timestamp(DateOrder order) const {
  const bool swapped = year_is_last && order == DateOrder::month_first;
  const auto midnight = swapped ? make_time(year, day, month) : make_time(year, month, day);
  if (!midnight) return std::nullopt;
  const double seconds = *midnight + time_of_day;
  if (micros == 0) return Timestamp{seconds, unit};
  // Centuries from the epoch a double cannot represent .999999; do not round up to the next day.
  return Timestamp{std::min(seconds + micros / 1e6, std::nextafter(seconds + 1, seconds)), unit};
}

}  // namespace lakelift
