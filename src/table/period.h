#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Calendar arithmetic. Times are doubles in seconds since the Unix epoch: UTC if a time zone was
// given, otherwise as written. Functions from time to time return NaN and infinities unchanged.

namespace lakelift {

constexpr double kHourSeconds = 3600;
constexpr double kDaySeconds = 24 * kHourSeconds;

// Ordered from finest to coarsest.
enum class TimeUnit : std::uint8_t { instant, hour, day, month, quarter, year };

std::string_view to_string(TimeUnit unit);

// Returns epoch seconds, or nullopt unless the fields are integers of a valid time in years 1-9999.
std::optional<double> make_time(double year, double month = 1, double day = 1, double hour = 0);

struct CalendarDay {
  int year;
  int month;
  int day;
};

// `seconds` must be finite.
CalendarDay to_calendar_day(double seconds);
int get_year(double seconds);

// Return the start of the period that contains `seconds`, and the start of the next period. For
// TimeUnit::instant both return `seconds`.
double get_period_start(double seconds, TimeUnit unit);
double get_period_end(double seconds, TimeUnit unit);

// Infers the coarsest unit that all added times are aligned to. Ignores order, duplicates and NaN.
class TimeUnitInferrer {
 public:
  void add(double seconds);
  TimeUnit infer_unit() const;

 private:
  TimeUnit aligned_unit_ = TimeUnit::year;
  std::vector<double> first_times_;  // distinct
};

TimeUnit infer_time_unit(std::span<const double> seconds);

// A length of time. Months are stored separately because their length varies.
struct Duration {
  int months = 0;
  double seconds = 0;

  // Parses 30d, 12h, 2w, 3mo, 1y, 90min, "30 days", "1y 6mo" or 0, but not 3m (minutes or months).
  static std::optional<Duration> parse(std::string_view text);

  // Returns text that parse() converts to the same duration.
  std::string to_string() const;

  // Return `time` plus or minus this duration. One month before 31 March is the last of February.
  double add_to(double time) const;
  double subtract_from(double time) const;

  auto operator<=>(const Duration&) const = default;
};

constexpr Duration kOneWeek{.seconds = 7 * kDaySeconds};

// Returns the length of one period of `unit`, which is zero for an instant.
Duration get_unit_duration(TimeUnit unit);

}  // namespace lakelift
