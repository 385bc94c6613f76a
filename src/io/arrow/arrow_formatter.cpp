#include "io/arrow/arrow_formatter.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <iterator>
#include <ranges>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "base/value_format.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

using FormatFunction = ArrowValueFormatter::FormatFunction;
using Slot = std::int64_t;

const char* get_buffer(const ArrowArray& array, std::int64_t buffer) {
  return static_cast<const char*>(array.buffers[buffer]);
}

bool read_bit(const char* bits, Slot slot) { return bits[slot / 8] >> (slot % 8) & 1; }

// Uses memcpy because Arrow buffers need not be aligned.
template <typename Stored>
Stored read_value(const ArrowArray& array, Slot slot) {
  Stored value;
  std::memcpy(&value, get_buffer(array, 1) + slot * sizeof value, sizeof value);
  return value;
}

// Calls `make` with a zero of the integer type that `format` names. Empty for other formats.
FormatFunction dispatch_integer(std::string_view format, auto make) {
  if (format == "c") return make(std::int8_t{});
  if (format == "C") return make(std::uint8_t{});
  if (format == "s") return make(std::int16_t{});
  if (format == "S") return make(std::uint16_t{});
  if (format == "i") return make(std::int32_t{});
  if (format == "I") return make(std::uint32_t{});
  if (format == "l") return make(std::int64_t{});
  if (format == "L") return make(std::uint64_t{});
  return {};
}

template <typename Stored>
void format_numeric(const ArrowArray& array, Slot slot, std::string& text) {
  append_number(read_value<Stored>(array, slot), text);
}

void format_half_float(const ArrowArray& array, Slot slot, std::string& text) {
  const int bits = read_value<std::uint16_t>(array, slot);
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double value = exponent ? std::ldexp(1024 + fraction, exponent - 25) : std::ldexp(fraction, -24);
  if (exponent == 31) value = fraction == 0 ? INFINITY : NAN;
  append_number(bits >> 15 ? -value : value, text);
}

template <typename Stored>
FormatFunction make_scaled_formatter(int scale) {
  return [scale](const ArrowArray& array, Slot slot, std::string& text) {
    append_decimal(read_value<Stored>(array, slot), std::max(scale, 0), text);
    if (scale < 0) text += fmt::format("e{}", -scale);
  };
}

// Returns the integer parameters of a `format` such as d:12,2.
std::vector<int> parse_format_parameters(std::string_view format) {
  std::vector<int> numbers;
  for (const auto part : std::views::split(format.substr(2), ','))
    std::from_chars(part.data(), part.data() + part.size(), numbers.emplace_back());
  return numbers;
}

FormatFunction make_arrow_decimal_formatter(std::string_view format) {
  const std::vector<int> parameters = parse_format_parameters(format);
  const int scale = parameters.at(1);
  const int bits = parameters.size() > 2 ? parameters[2] : 128;
  if (bits == 32) return make_scaled_formatter<std::int32_t>(scale);
  if (bits == 64) return make_scaled_formatter<std::int64_t>(scale);
  return bits == 128 ? make_scaled_formatter<__int128_t>(scale) : FormatFunction();
}

// Returns the number of fractional-second digits of an Arrow time `unit` (s, m, u or n).
int get_scale(char unit) { return 3 * static_cast<int>(std::string_view("smun").find(unit)); }

FormatFunction make_number_formatter(std::string_view format) {
  if (format == "e") return format_half_float;
  if (format == "f") return format_numeric<float>;
  if (format == "g") return format_numeric<double>;
  if (format == "_pli128") return format_numeric<__int128_t>;  // a Polars extension
  if (format.starts_with("d:")) return make_arrow_decimal_formatter(format);
  if (format.starts_with("tD")) return make_scaled_formatter<std::int64_t>(get_scale(format.at(2)));
  return dispatch_integer(format, [](auto zero) { return format_numeric<decltype(zero)>; });
}

FormatFunction make_time_formatter(std::string_view format) {
  if (format == "tdD" || format == "tdm") {
    return [in_days = format == "tdD"](const ArrowArray& array, Slot slot, std::string& text) {
      constexpr std::int64_t kMillisPerDay = 86'400'000;
      append_date(in_days ? read_value<std::int32_t>(array, slot)
                          : read_value<std::int64_t>(array, slot) / kMillisPerDay,
                  text);
    };
  }
  if (!format.starts_with("ts") && !format.starts_with("tt")) return {};
  const std::int64_t ticks_per_second = std::llround(std::pow(10, get_scale(format.at(2))));
  if (format.starts_with("tt")) {
    return [ticks_per_second](const ArrowArray& array, Slot slot, std::string& text) {
      append_time_of_day(ticks_per_second <= 1000 ? read_value<std::int32_t>(array, slot)
                                                  : read_value<std::int64_t>(array, slot),
                         ticks_per_second, text);
    };
  }
  // The ticks are in UTC regardless of the time zone.
  const bool has_time_zone = !format.ends_with(':');
  return [ticks_per_second, has_time_zone](const ArrowArray& array, Slot slot, std::string& text) {
    append_timestamp(read_value<std::int64_t>(array, slot), ticks_per_second, text);
    if (has_time_zone) text += 'Z';
  };
}

template <typename Offset>
void format_offset_string(const ArrowArray& array, Slot slot, std::string& text) {
  const auto begin = read_value<Offset>(array, slot);
  text.append(get_buffer(array, 2) + begin, read_value<Offset>(array, slot + 1) - begin);
}

// Values of up to 12 bytes are inlined in the view; longer ones are stored in a data buffer.
void format_view_string(const ArrowArray& array, Slot slot, std::string& text) {
  using View = std::array<std::int32_t, 4>;
  const auto [size, prefix, buffer, offset] = read_value<View>(array, slot);
  const char* inline_data = get_buffer(array, 1) + slot * sizeof(View) + sizeof size;
  text.append(size <= 12 ? inline_data : get_buffer(array, 2 + buffer) + offset, size);
}

FormatFunction make_bytes_formatter(std::string_view format) {
  if (format == "u" || format == "z") return format_offset_string<std::int32_t>;
  if (format == "U" || format == "Z") return format_offset_string<std::int64_t>;
  if (format == "vu" || format == "vz") return format_view_string;
  if (!format.starts_with("w:")) return {};
  const int size = parse_format_parameters(format).at(0);
  return [size](const ArrowArray& array, Slot slot, std::string& text) {
    text.append(get_buffer(array, 1) + slot * size, size);
  };
}

// Binary values need not be UTF-8, so bytes outside printable ASCII are escaped, as in \xFF.
FormatFunction make_escaping_formatter(FormatFunction raw) {
  return [raw = std::move(raw)](const ArrowArray& array, Slot slot, std::string& text) {
    std::string bytes;
    raw(array, slot, bytes);
    for (const char byte : bytes) {
      if (byte >= ' ' && byte <= '~' && byte != '\\') {
        text += byte;
      } else {
        fmt::format_to(std::back_inserter(text), "\\x{:02X}", static_cast<unsigned char>(byte));
      }
    }
  };
}

FormatFunction make_non_numeric_formatter(std::string_view format) {
  if (format == "b") {
    return [](const ArrowArray& array, Slot slot, std::string& text) {
      text += read_bit(get_buffer(array, 1), slot) ? "true" : "false";
    };
  }
  FormatFunction bytes = make_bytes_formatter(format);
  if (!bytes) return make_time_formatter(format);
  return to_lower(format.back()) == 'u' ? bytes : make_escaping_formatter(std::move(bytes));
}

FormatFunction make_lookup_formatter(std::string_view format, const ArrowValueFormatter& values) {
  return dispatch_integer(format, [&](auto zero) {
    return [values](const ArrowArray& array, Slot slot, std::string& text) {
      values.append_value(*array.dictionary, read_value<decltype(zero)>(array, slot), text);
    };
  });
}

}  // namespace

ArrowValueFormatter::ArrowValueFormatter(const ArrowSchema& type) {
  const std::string_view format = type.format;
  // Run-end encoding has a nested format string but holds scalar values.
  if (format == "n" || (format.starts_with('+') && format != "+r")) return;
  if (type.dictionary) {
    const ArrowValueFormatter values(*type.dictionary);
    is_numeric_ = values.is_numeric();
    format_ = make_lookup_formatter(format, values);
  } else {
    format_ = make_number_formatter(format);
    is_numeric_ = format_ != nullptr;
    if (!is_numeric_) format_ = make_non_numeric_formatter(format);
  }
  if (!format_) throw InputError(fmt::format("its Arrow type, \"{}\", is not supported", format));
}

void ArrowValueFormatter::append_value(const ArrowArray& array, std::int64_t row,
                                       std::string& text) const {
  if (!format_) return;
  const Slot slot = array.offset + row;
  const char* validity = get_buffer(array, 0);
  if (!validity || read_bit(validity, slot)) format_(array, slot, text);
}

}  // namespace lakelift
