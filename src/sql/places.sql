-- A coordinate has no thousands separator, so a comma must be the decimal separator.
CREATE OR REPLACE TEMP MACRO lakelift_degrees(cell) AS coalesce(
  lakelift_number(cell, if(contains(cell, ','), ',', '.')),
  CASE WHEN regexp_matches(cell, '\pN') THEN lakelift_raise(cell, 'degrees') END);

-- A point on the unit sphere. NULL for 0, 0, which geocoders return on failure.
CREATE OR REPLACE TEMP MACRO lakelift_point(latitude, longitude) AS [
  CASE WHEN abs(angle[1]) <= 90 AND angle[2] BETWEEN -180 AND 360 AND angle <> [0, 0] THEN
    {x: cos(angle[1] * pi() / 180) * cos(angle[2] * pi() / 180),
     y: cos(angle[1] * pi() / 180) * sin(angle[2] * pi() / 180),
     z: sin(angle[1] * pi() / 180)} END FOR angle IN [[latitude, longitude]]][1];

CREATE OR REPLACE TEMP MACRO lakelift_squared_chord(a, b) AS
  (a['x'] - b['x']) * (a['x'] - b['x']) + (a['y'] - b['y']) * (a['y'] - b['y'])
  + (a['z'] - b['z']) * (a['z'] - b['z']);

CREATE OR REPLACE TEMP MACRO lakelift_km(squared_chord) AS
  2 * 6371.0088e0 * asin(least(sqrt(squared_chord) / 2, 1));

CREATE OR REPLACE TEMP MACRO lakelift_reach(km) AS pow(2 * sin(least(km / 6371.0088e0, pi()) / 2), 2);
