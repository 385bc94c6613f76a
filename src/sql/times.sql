-- Times are seconds since 1970. Units are 0 instant, 1 hour, 2 day, 3 month, 4 quarter and 5 year.
CREATE OR REPLACE TEMP MACRO lakelift_timestamp(seconds) AS
  make_timestamp(floor(seconds)::BIGINT * 1000000 + round((seconds - floor(seconds)) * 1e6)::BIGINT);

CREATE OR REPLACE TEMP MACRO lakelift_date(seconds) AS
  DATE '1970-01-01' + floor(seconds / 86400)::INTEGER;

-- Takes integers. NULL if the date is invalid.
CREATE OR REPLACE TEMP MACRO lakelift_midnight(y, m, d) AS
  CASE WHEN y BETWEEN 1 AND 9999 THEN epoch(try_cast(
    format('{:04}-{}-{}', y::INTEGER, try_cast(m AS INTEGER), try_cast(d AS INTEGER)) AS DATE)) END;

-- The number of an English month, or of its first three letters or more.
CREATE OR REPLACE TEMP MACRO lakelift_month(word) AS list_position(
  [length(word) >= 3 AND starts_with(month_name, word) FOR month_name IN ['january', 'february',
   'march', 'april', 'may', 'june', 'july', 'august', 'september', 'october', 'november',
   'december']], true);

-- Splits a lowercase date into [=, format, year, month, day]. For other text, item 1 is not =.
CREATE OR REPLACE TEMP MACRO lakelift_date_parts(date_text) AS string_split(
  regexp_replace(date_text, '^(\d{4})-(\d\d)-(\d\d)$', '= iso \1 \2 \3')
  .regexp_replace('^(\d{4})(?:-(\d\d?)-(\d\d?)|/(\d\d?)/(\d\d?)|\.(\d\d?)\.(\d\d?))$',
                  '= day \1 \2\4\6 \3\5\7')
  .regexp_replace('^(\d\d?)/(\d\d?)/(\d{4}|\d\d)$', '= either \3 \2 \1')
  .regexp_replace('^(?:(\d\d?)-(\d\d?)-(\d{4})|(\d\d)-(\d\d)-(\d\d))$', '= either \3\6 \2\5 \1\4')
  .regexp_replace('^(?:(\d\d?)\.(\d\d?)\.(\d{4})|(\d\d)\.(\d\d)\.(\d\d))$',
                  '= dotted \3\6 \2\5 \1\4')
  .regexp_replace('^(\d\d?)(?:st|nd|rd|th)?[- ]?([a-z]+)[-,. ]*(\d{4}|\d\d)$', '= day \3 \2 \1')
  .regexp_replace('^([a-z]+)\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})$', '= day \3 \1 \2')
  .regexp_replace('^(\d{4})(?:[-/](\d\d)|m(\d\d?)|[- ]([a-z]+))$', '= month \1 \2\3\4 1')
  .regexp_replace('^(?:(\d\d?)/|([a-z]+)[-. ]*)(\d{4})$', '= month \3 \1\2 1')
  .regexp_replace('^([a-z]+)-(\d\d)$', '= month \2 \1 1')
  .regexp_replace('^(?:(\d{4})[- ]?q([1-4])|q([1-4])[- ](\d{4}))$', '= quarter \1\4 \2\3 1'), ' ');

-- The seconds since midnight in UTC: 0 without a time of day, and NULL if it is invalid.
CREATE OR REPLACE TEMP MACRO lakelift_time_of_day(clock) AS CASE WHEN clock.h = '' THEN 0 ELSE [
  CASE WHEN n[1] <= if(clock.half = '', 23, 12) AND greatest(n[2], n[3], n[5]) < 60 AND n[4] <= 14
  THEN (if(clock.half = '', n[1], n[1] % 12 + 12 * (clock.half = 'pm')::INTEGER) * 60 + n[2]) * 60
       + n[3] + if(clock.sign = '-', 60, -60) * (n[4] * 60 + n[5]) END
  FOR n IN [[('0' || digits)::INTEGER
             FOR digits IN [clock.h, clock.m, clock.s, clock.zone_h, clock.zone_m]]]][1] END;

-- Parses a date or timestamp as {day_first, month_first, unit, dotted}. NULL for other formats.
CREATE OR REPLACE TEMP MACRO lakelift_parse_time(cell) AS [[[
  CASE WHEN date_part[1] = '=' AND ymd[2] IS NOT NULL AND (w.h = '' OR ymd[4] = 2)
    AND (date_part[2] = 'iso' OR ymd[1] BETWEEN 1500 AND 2199 OR ymd[1] = 9999) AND ymd[5] NOTNULL
  THEN {day_first: lakelift_midnight(ymd[1], ymd[2], ymd[3]) + ymd[5] + ymd[6] / 1e6,
        month_first: if(date_part[2] IN ('either', 'dotted'),
                        lakelift_midnight(ymd[1], ymd[3], ymd[2]),
                        lakelift_midnight(ymd[1], ymd[2], ymd[3])) + ymd[5] + ymd[6] / 1e6,
        unit: if(w.h = '', ymd[4], 0), dotted: date_part[2] = 'dotted'} END
  FOR ymd IN [[
    try_cast(date_part[3] AS INTEGER)
      + CASE WHEN length(date_part[3]) > 2 THEN 0 WHEN date_part[3] < '40' THEN 2000 ELSE 1900 END,
    if(date_part[2] = 'quarter', 3 * try_cast(date_part[4] AS INTEGER) - 2,
       coalesce(try_cast(date_part[4] AS INTEGER), lakelift_month(date_part[4]))),
    try_cast(date_part[5] AS INTEGER),
    CASE date_part[2] WHEN 'month' THEN 3 WHEN 'quarter' THEN 4 ELSE 2 END,
    lakelift_time_of_day(w), rpad(w.fraction, 6, '0')::INTEGER]]][1]
  FOR date_part IN [lakelift_date_parts(w.calendar)]][1]
  FOR w IN [regexp_extract(lower(cell),
    '^([^=]*?)(?:(?:t|,? +)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? *([ap]m)?' ||
    '(?: *(?:z|utc|gmt))?(?: ?([-+])(\d\d)(?::?(\d\d))?)?)?$',
    ['calendar', 'h', 'm', 's', 'fraction', 'half', 'sign', 'zone_h', 'zone_m'])]][1];

-- Swaps the day and the month of an ambiguous date such as 03/04/2012.
CREATE OR REPLACE TEMP MACRO lakelift_swap(seconds) AS seconds + [
  coalesce(lakelift_midnight(year(d), day(d), month(d)) - epoch(d), 0)
  FOR d IN [lakelift_date(seconds)]][1];

-- Decodes 2012, 201204, 20120403, 20112012, a spreadsheet serial date or Unix time as
-- {seconds, unit}.
CREATE OR REPLACE TEMP MACRO lakelift_coded_time(number) AS [CASE
  WHEN code >= 18264 AND code < 65746
    THEN {seconds: round((code - 25569) * 86400), unit: if(code = trunc(code), 2, 0)}
  WHEN code >= 1e8 AND code < 1e14 THEN {seconds: if(code < 1e11, code, code / 1000), unit: 0}
  WHEN code < 10000 THEN {seconds: lakelift_midnight(floor(code), 1, 1), unit: 5}
  WHEN code <> trunc(code) THEN NULL
  WHEN code BETWEEN 180000 AND 210099
    THEN {seconds: lakelift_midnight(floor(code / 100), code % 100, 1), unit: 3}
  WHEN code NOT BETWEEN 18000000 AND 21009999 THEN NULL
  WHEN code % 10000 = floor(code / 10000) + 1
    THEN {seconds: lakelift_midnight(code % 10000, 1, 1), unit: 5}
  ELSE {seconds: lakelift_midnight(floor(code / 10000), floor(code / 100) % 100, code % 100),
        unit: 2} END FOR code IN [number]][1];

-- The last year of 2012, FY2012, 2011-12 or 2010-2012, as {seconds, unit}. Otherwise NULL.
CREATE OR REPLACE TEMP MACRO lakelift_season(cell) AS [
  CASE WHEN years[1] BETWEEN 1800 AND 2100 AND coalesce(years[2] BETWEEN 1 AND 30, true)
  THEN {seconds: lakelift_midnight(years[1] + coalesce(years[2], 0), 1, 1), unit: 5} END
  FOR years IN [[ends[1], if(ends[2] < 100, (ends[2] - ends[1] % 100 + 100) % 100,
                             ends[2] - ends[1])]
  FOR ends IN [[try_cast(regexp_extract(cell,
    '^(?i:fy|cy|sy|yr?|year)?[_ ]?([12]\d{3})(?:[-/_](\d\d|[12]\d{3}))?$', 1) AS INTEGER),
    try_cast(regexp_extract(cell, '\d[-/_](\d+)$', 1) AS INTEGER)]]]][1];

-- The Monday of an ISO week such as 2018-W40 or KW 40/2018, as {seconds, unit}. Otherwise NULL.
CREATE OR REPLACE TEMP MACRO lakelift_week(cell) AS [
  CASE WHEN year_week[1] BETWEEN 1800 AND 2100 AND year_week[2] BETWEEN 1 AND 53
  THEN {seconds: epoch(date_trunc('week', make_date(year_week[1], 1, 4)))
                 + (year_week[2] - 1) * 604800, unit: 2} END
  FOR year_week IN [[try_cast(part.y1 || part.y2 AS INTEGER),
                     try_cast(part.w1 || part.w2 AS INTEGER)]
  FOR part IN [regexp_extract(
    regexp_replace(lower(cell), 'semaine|semana|woche|week|wk|[ck]w', 'w'),
    '^(?:(\d{4})[-_/., ]*w[-_/., ]*(\d\d?)|w[-_/., ]*(\d\d?)[-_/., ]+(\d{4}))$',
    ['y1', 'w1', 'w2', 'y2'])]]][1];

-- Parses a cell of a lake column of week labels.
CREATE OR REPLACE TEMP MACRO lakelift_week_in_text(cell) AS coalesce(lakelift_week(cell),
  CASE WHEN regexp_matches(cell, '\pN') THEN lakelift_raise(cell, 'a week') END);

-- Parses a time code in a cell that is not a date.
CREATE OR REPLACE TEMP MACRO lakelift_time_in_text(cell) AS CASE
  WHEN lakelift_number(cell, '.') NOTNULL THEN lakelift_coded_time(lakelift_number(cell, '.'))
  WHEN regexp_matches(cell, '\pN') AND cell NOT LIKE '0000-00-00%'
    THEN coalesce(lakelift_season(cell), lakelift_raise(cell, 'a time')) END;

-- Parses an input timestamp as {seconds, unit}. `first` is the recipe's date order, or ''.
CREATE OR REPLACE TEMP MACRO lakelift_input_time(cell, first, column_unit) AS coalesce(
  CASE WHEN column_unit = 5 THEN lakelift_season(cell) END, [CASE
    WHEN coalesce(parsed.day_first, parsed.month_first) IS NULL THEN lakelift_time_in_text(cell)
    ELSE {seconds: coalesce(CASE
      WHEN first = 'day_first' THEN parsed.day_first
      WHEN first = 'month_first' THEN parsed.month_first
      WHEN column_unit = 5 OR coalesce(parsed.day_first = parsed.month_first, true)
        THEN coalesce(parsed.day_first, parsed.month_first) END,
      lakelift_raise(cell, 'a date, by what the recipe says of day and month')), unit: parsed.unit}
    END FOR parsed IN [lakelift_parse_time(cell)]][1]);

-- Converts an input {seconds, unit} that has a time of day to local time, and truncates it to the
-- day if the column holds dates.
CREATE OR REPLACE TEMP MACRO lakelift_local_time(utc_time, utc_offset, column_unit) AS [CASE
  WHEN utc.unit >= 2 THEN utc
  WHEN column_unit < 2 THEN {seconds: utc.seconds + utc_offset, unit: utc.unit}
  ELSE {seconds: floor((utc.seconds + utc_offset) / 86400) * 86400, unit: 2} END
  FOR utc IN [utc_time]][1];

-- Parses a step counter, such as a week or round number. One step counts as one day.
CREATE OR REPLACE TEMP MACRO lakelift_step(cell) AS 86400 * coalesce(lakelift_number(cell, '.'),
  CASE WHEN regexp_matches(cell, '\pN') THEN lakelift_raise(cell, 'a step in time') END);

-- Parses a cell of a year, month, day or hour column.
CREATE OR REPLACE TEMP MACRO lakelift_time_part(cell) AS coalesce(
  lakelift_number(cell, '.'), lakelift_month(rtrim(lower(cell), ' ,-/.')),
  CASE WHEN regexp_matches(cell, '\pN') THEN lakelift_raise(cell, 'part of a date') END);

-- Some sources number the hours from 1 to 24.
CREATE OR REPLACE TEMP MACRO lakelift_assemble(y, m, d, h) AS
  CASE WHEN [y, m, d, h] = [trunc(y), trunc(m), trunc(d), trunc(h)] AND h BETWEEN 0 AND 24
  THEN lakelift_midnight(y, m, d) + 3600 * h END;

-- A month before 31 March is the last day of February.
CREATE OR REPLACE TEMP MACRO lakelift_add_months(seconds, months) AS seconds + [
  epoch(from_day + to_months(months)) - epoch(from_day) FOR from_day IN [lakelift_date(seconds)]][1];

CREATE OR REPLACE TEMP MACRO lakelift_period_start(seconds, unit) AS CASE unit
  WHEN 0 THEN seconds
  WHEN 1 THEN floor(seconds / 3600) * 3600
  WHEN 2 THEN floor(seconds / 86400) * 86400
  WHEN 3 THEN epoch(date_trunc('month', lakelift_date(seconds)))
  WHEN 4 THEN epoch(date_trunc('quarter', lakelift_date(seconds)))
  ELSE epoch(date_trunc('year', lakelift_date(seconds))) END;

CREATE OR REPLACE TEMP MACRO lakelift_period_end(seconds, unit) AS
  lakelift_add_months(lakelift_period_start(seconds, unit), [0, 0, 0, 1, 3, 12][unit + 1])
  + [0, 3600, 86400, 0, 0, 0][unit + 1];

-- The next double after an instant, so that instants and periods both have an exclusive end.
CREATE OR REPLACE TEMP MACRO lakelift_exclusive_end(seconds, unit) AS
  if(unit = 0, nextafter(seconds, 'inf'::DOUBLE), seconds);

-- Returns [start, -end], so that the maximum is the period that starts last and then ends first.
CREATE OR REPLACE TEMP MACRO lakelift_period(seconds, unit) AS [
  CASE WHEN moment NOTNULL THEN [lakelift_period_start(moment, unit),
                                 -lakelift_exclusive_end(lakelift_period_end(moment, unit), unit)] END
  FOR moment IN [seconds]][1];

-- As lakelift_period, for a period whose length is `month_count` plus `second_count`.
CREATE OR REPLACE TEMP MACRO lakelift_long_period(seconds, unit, month_count, second_count) AS [
  CASE WHEN bounds NOTNULL
  THEN [bounds[1], -(lakelift_add_months(bounds[1], month_count) + second_count)] END
  FOR bounds IN [lakelift_period(seconds, unit)]][1];

-- The maximum of a list of times, or NULL if any is NULL.
CREATE OR REPLACE TEMP MACRO lakelift_strict_max(times) AS list_sort(times, 'ASC', 'NULLS LAST')[-1];
