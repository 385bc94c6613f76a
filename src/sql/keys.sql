-- Replaces compatibility characters and typographic punctuation. Preserves case and accents.
CREATE OR REPLACE TEMP MACRO lakelift_plain(cell) AS
  regexp_replace(cell, '[\x{a0}¨¯´¸\x{2000}-\x{200a}\x{202f}\x{205f}\x{3000}]', ' ', 'g')
  .regexp_replace('[\x{ad}\x{200b}-\x{200f}\x{202a}-\x{202e}\x{2060}-\x{206f}\x{feff}]', '', 'g')
  .translate('ªº¹²³µſẞ‘’ʼ“”‐‑–—−', 'ao123μsß''''''""-----')
  .replace('…', '...').replace('№', 'no').replace('™', 'tm').replace(chr(3635), chr(3661) || chr(3634));

-- Folds the case and European accents of one character. Raises an error if DuckDB cannot.
CREATE OR REPLACE TEMP MACRO lakelift_fold_letter(letter, cell) AS CASE
  WHEN unicode(letter) BETWEEN 65281 AND 65374 THEN lower(chr(unicode(letter) - 65248))
  WHEN regexp_matches(letter, '[¼-¾ĲĳĿŀŉ\x{1c4}-\x{1cc}\x{1f1}-\x{1f3}\x{2b0}-\x{2b8}' ||
    '\x{2d8}-\x{2e4}\x{345}\x{37a}\x{384}\x{385}\x{3d0}-\x{3f9}\x{483}-\x{489}\x{587}\x{61c}' ||
    '\x{675}-\x{678}\x{eb3}\x{edc}\x{edd}\x{f0c}\x{f77}-\x{f79}\x{10fc}\x{115f}\x{1160}' ||
    '\x{13a0}-\x{13fd}\x{17b4}\x{17b5}\x{180b}-\x{180f}\x{1c80}-\x{1dbf}\x{1e9a}-\x{1e9d}' ||
    '\x{1f80}-\x{1fff}\x{2017}\x{2024}\x{2025}\x{2033}-\x{209c}\x{20a8}\x{2100}-\x{22ed}' ||
    '\x{2460}-\x{24ea}\x{2a0c}-\x{2fd5}\x{3036}-\x{303a}\x{309b}-\x{309f}\x{30ff}-\x{33ff}' ||
    '\x{a69c}-\x{abbf}\x{fb00}-\x{fff8}\x{10000}-\x{1f190}\x{1f200}-\x{1f251}\x{1fbf0}-\x{1fbf9}' ||
    '\x{e0000}-\x{e0fff}]') THEN lakelift_raise(cell, 'a key, for its U+' || hex(unicode(letter)))
  WHEN unicode(letter) < 1328 OR unicode(letter) BETWEEN 7680 AND 8191
    THEN strip_accents(lower(letter)).translate('øłđıς', 'oldiσ')
         .replace('æ', 'ae').replace('œ', 'oe').replace('ß', 'ss')
  ELSE lower(letter) END;

-- Folds case and accents, and collapses whitespace.
CREATE OR REPLACE TEMP MACRO lakelift_fold(cell) AS trim(regexp_replace(
  CASE WHEN strlen(cell) = length(cell) THEN lower(cell)
  ELSE nfc_normalize(array_to_string([lakelift_fold_letter(character, cell)
    FOR character IN regexp_extract_all(lakelift_plain(cell), '(?s).')], '')) END,
  '[\s\v]+', ' ', 'g'), ' ');

CREATE OR REPLACE TEMP MACRO lakelift_number_key(number) AS
  [if(lakelift_is_integer(whole), '#' || whole::BIGINT, NULL) FOR whole IN [number]][1];

CREATE OR REPLACE TEMP MACRO lakelift_time_key(seconds) AS '@' || round(seconds * 1e6)::BIGINT;

-- Equal for cells that differ only in case, whitespace, accents or the format of an integer.
-- Digits are never cast to a double. `mark` determines whether 1.352 is an integer.
CREATE OR REPLACE TEMP MACRO lakelift_key(cell, mark) AS coalesce(CASE
  WHEN regexp_full_match(cell, '-?\d+(\.0*)?') AND NOT regexp_full_match(cell, '-?\d{1,3}\.000')
    THEN '#' || regexp_replace(cell, '^(?:-?0*(0)|(-?)0*([1-9]\d*))(?:\.0*)?$', '\1\2\3')
  WHEN regexp_full_match(cell, '[-\d].*\d') AND regexp_matches(cell, '[,.+]')
    THEN lakelift_number_key(coalesce(lakelift_number(cell, mark),
                                      lakelift_number(cell, if(mark = '.', ',', '.'))))
  END, ':' || lakelift_fold(cell));

-- As lakelift_key, if the lake's keys include dates. An ambiguous one, such as 03/04/2012, is text.
CREATE OR REPLACE TEMP MACRO lakelift_dated_key(cell, mark) AS coalesce([CASE
  WHEN parsed.day_first <> parsed.month_first AND NOT parsed.dotted THEN NULL
  WHEN parsed IS NOT NULL THEN lakelift_time_key(coalesce(parsed.day_first, parsed.month_first))
  WHEN length(cell) >= 6 AND regexp_matches(cell, '\d') AND lakelift_number(cell, '.') IS NULL
    AND regexp_full_match(lower(cell), '(?:[^a-z]|[qmtz]|[ap]\.?m|st|nd|rd|th|of|at|utc|gmt|(?:' ||
      'jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]*)*')
    THEN lakelift_raise(cell, 'a date')
  END FOR parsed IN [lakelift_parse_time(cell)]][1], lakelift_key(cell, mark));

-- The key of a cell of an input date column, where `parsed` is lakelift_parse_time(cell). The date
-- order is inferred from the whole column. A null marker gets a key that matches nothing.
CREATE OR REPLACE TEMP MACRO lakelift_date_key(cell, parsed) AS CASE
  WHEN lakelift_text(cell, false) IS NULL THEN '!' || cell
  ELSE coalesce(lakelift_time_key(CASE
    WHEN max(parsed['unit']) OVER () > greatest(min(parsed['unit']) OVER (), 2) THEN NULL
    WHEN count(parsed['day_first']) OVER () < count(parsed) OVER () THEN parsed['month_first']
    WHEN count(parsed['month_first']) OVER () < count(parsed) OVER () OR parsed['dotted']
      OR parsed['day_first'] = parsed['month_first'] THEN parsed['day_first'] END),
    lakelift_raise(cell, 'a date in a column with one unambiguous format')) END;

-- Whether case and leading zeros may be part of a cell's meaning, as in aB3 or 007.
CREATE OR REPLACE TEMP MACRO lakelift_is_id(cell, key) AS
  regexp_full_match(cell, '[^\s\v]*\d[^\s\v]*') AND key NOT LIKE '@%';

-- The parent of a hierarchical code: 01001 without its last three characters is 01.
CREATE OR REPLACE TEMP MACRO lakelift_parent(cell, cut) AS [CASE
  WHEN strlen(right(child, cut)) > length(right(child, cut)) THEN lakelift_raise(cell, 'a code')
  WHEN length(child) > cut THEN left(child, -cut)
  WHEN regexp_full_match(child, '\d+') THEN '0' END
  FOR child IN [regexp_replace(cell, '\.0$', '')]][1];
