#include "table/tokenized_name.h"

#include <string>
#include <vector>

#include <gtest/gtest.h>

namespace lakelift {
namespace {

KeyHash make_blocking_key(std::string_view cell) {
  return make_fuzzy_name_key(cell).value_or(make_text_key(cell));
}

TEST(FuzzyNameKey, IsEqualOnlyForVariantsOfTheSameName) {
  const std::vector<std::vector<std::string_view>> names{
      {"St. Louis County", "Saint Louis", "ST LOUIS CO.", "st louis", "St. Louis County, Missouri"},
      {"Univ. of Texas - Austin", "The University of Texas at Austin"},
      {"Korea, Republic of", "Republic of Korea", "Korea, Rep.", "Korea"},
      {"Smith, John", "John Smith"},
      {"Doña Ana County", "Dona Ana"},
      {"Procter & Gamble, Inc.", "Procter and Gamble"},
      {"Miami University"},
      {"University of Miami"},
      {"Virginia"},
      {"West Virginia"},
      {"Ward 12"},
      {"Ward 13"}};
  for (const auto& name : names) {
    for (const auto& other : names) {
      for (const std::string_view variant : other) {
        EXPECT_EQ(make_blocking_key(name[0]) == make_blocking_key(variant), &name == &other)
            << variant;
      }
    }
  }
}

TEST(FuzzyNameKey, IsAbsentForNonNamesOrIfEqualToExactKey) {
  const std::string long_name = std::string(200, 'x') + " County";
  for (const char* cell : {"", "N/A", "ab-3x", "12 345 Co.", "2012-04-03", "me@example.org", "...",
                           "a b c d e f g h i j k l m n o p.", long_name.c_str(), "Autauga",
                           "São Paulo", "John  Smith"}) {
    EXPECT_FALSE(make_fuzzy_name_key(cell)) << cell;
  }
}

}  // namespace
}  // namespace lakelift
