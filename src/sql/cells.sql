-- The path of a lake file. `SET VARIABLE lakelift_lake = '...'` overrides the lake directory.
CREATE OR REPLACE TEMP MACRO lakelift_file(lake, path) AS
  regexp_replace(coalesce(getvariable('lakelift_lake'), lake) || '/' || path, '[*?[]', '[\0]', 'g');

-- Raises an error for a cell that the macros might parse differently from lakelift.
CREATE OR REPLACE TEMP MACRO lakelift_raise(cell, meaning) AS
  error(concat('lakelift''s SQL cannot read "', cell, '" as ', meaning));

-- A cell as text, without surrounding whitespace or a spreadsheet's ="...". NULL if empty.
CREATE OR REPLACE TEMP MACRO lakelift_cell(value) AS
  CASE WHEN typeof(value) NOT IN ('FLOAT', 'DOUBLE') OR value::VARCHAR NOT LIKE '%nan' THEN nullif(
    trim(regexp_replace(trim(value::VARCHAR, ' ' || E'\t\n\f\r' || chr(11) || chr(160)),
                        '^="([^"]*)"$', '\1'), ' ' || E'\t\n\f\r' || chr(11) || chr(160)), '') END;

-- Text, or NULL for a null marker. Among codes like DE and FR, NA is a value.
CREATE OR REPLACE TEMP MACRO lakelift_text(cell, na_is_code) AS
  CASE WHEN NOT list_contains(['NA', 'N/A', 'n/a', 'NULL', 'null', 'NaN', 'nan', 'NaT', '<NA>',
    '\N', '#N/A', '#NULL!', '#VALUE!', '#DIV/0!', '#REF!', '#NUM!', '#NAME?'], cell)
    OR (na_is_code AND cell = 'NA') THEN cell END;

-- 1352, 1,352.5, -$1,352, (5) or 67.3%, with `mark` as the decimal mark. Otherwise NULL.
CREATE OR REPLACE TEMP MACRO lakelift_number(cell, mark) AS CASE
  WHEN regexp_full_match(cell, '\d{1,15}') THEN cell::DOUBLE
  WHEN mark = '.' OR NOT regexp_matches(cell, '\.\d\d\.') THEN [
    if(isfinite(size), size, NULL) FOR size IN [
      try_cast(regexp_replace(part.digits, '[^-+.\deE]', '', 'g') AS DOUBLE)
        * if(part.sign IN ('', '+'), 1, -1) + 0
      FOR part IN [regexp_extract(
        regexp_replace(if(mark = '.', cell, translate(cell, '.,', ',.')), '^\((.*)\)$', '-\1'),
        '^([-+−]?)(?:(?:US\$|[RAC]\$|[$€£¥₹₩₽]) ?)?((?:(?:\d+|[1-9]\d?(?:,\d\d)+(?:,\d{3})+' ||
        '|[1-9]\d{0,2}(?:[, ''’\x{a0}\x{202f}\x{2009}]\d{3})+)(?:\.\d*)?|\.\d+)' ||
        '(?:[eE][-+]?\d+)?)(?: ?[%$€£₽]| (?:USD|EUR|GBP|CHF))?$', ['sign', 'digits'])]]][1] END;

CREATE OR REPLACE TEMP MACRO lakelift_is_integer(number) AS
  abs(number) < 9007199254740992 AND number = trunc(number);

CREATE OR REPLACE TEMP MACRO lakelift_format_number(number) AS
  if(lakelift_is_integer(number), number::BIGINT::VARCHAR, number::VARCHAR);

-- The mean, which is exact if all values are equal.
CREATE OR REPLACE TEMP MACRO lakelift_mean(value) AS
  if(min(value) = max(value), min(value), favg(value));

-- The mode. Ties go to the first value in sort order.
CREATE OR REPLACE TEMP MACRO lakelift_most_frequent(value) AS
  list_min([{negated_count: -entry['value']::BIGINT, item: entry['key']}
            FOR entry IN map_entries(histogram(value))]).item;

-- The only distinct non-null value, or NULL if there are several.
CREATE OR REPLACE TEMP MACRO lakelift_unanimous(value) AS
  if(min(value) = max(value), min(value), NULL);
