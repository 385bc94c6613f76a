#include "execution/name_matcher.h"

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>

namespace lakelift {
namespace {

using Names = std::vector<std::string_view>;

Names find_matching_names(std::string_view name, const Names& column) {
  const NameMatcher matcher(column);
  Names found;
  for (const std::uint32_t index : matcher.find(name)) found.push_back(column[index]);
  return found;
}

struct NamePair {
  std::string_view first;
  std::string_view second;
};

TEST(NameMatcher, MatchesVariantsOfOneNameSymmetrically) {
  const std::vector<NamePair> pairs{
      {"Univ. of Texas - Austin", "The University of Texas at Austin"},
      {"Saint Louis", "St. Louis County"},
      {"ST LOUIS CO.", "Saint Louis County"},
      {"Prince Georges", "Prince George’s County"},
      {"Dona Ana", "Doña Ana County"},
      {"De Kalb", "DeKalb County"},
      {"Richmond", "Richmond city"},
      {"County of Kent", "Kent County"},
      {"Ft. Worth", "Fort Worth"},
      {"N. Dakota", "North Dakota"},
      {"Trinidad & Tobago", "Trinidad and Tobago"},
      {"U.S.A.", "USA"},
      {"Korea, Republic of", "Republic of Korea"},
      {"Korea, South", "South Korea"},
      {"Congo, Dem. Rep.", "Democratic Republic of the Congo"},
      {"Iran (Islamic Republic of)", "Iran"},
      {"Egypt, Arab Rep.", "Egypt"},
      {"Myanmar (Burma)", "Myanmar"},
      {"Smith, John", "John Smith"},
      {"John F. Kennedy", "John Kennedy"},
      {"Apple, Inc.", "Apple"},
      {"Laredo Intl", "Laredo International Airport"},
      {"Auburn University-Main Campus", "Auburn University"},
      {"Texas A&M Univ.", "Texas A. and M. University"},
      {"Millersville University of Penn.", "Millersville University of Pennsylvania"},
      {"Ohio St. University", "Ohio State University"},
      {"P.S. 015 Roberto Clemente", "PS 15 Roberto Clemente"},
      {"Charlottesville-Albermarle", "Charlottesville Albemarle"},
      {"Massachusets", "Massachusetts"},
      {"Marble Hill School for International Stu", "Marble Hill School for International Studies"},
  };
  for (const auto& [first, second] : pairs) {
    EXPECT_EQ(find_matching_names(first, {"Elsewhere", second}), Names{second}) << first;
    EXPECT_EQ(find_matching_names(second, {"Elsewhere", first}), Names{first}) << second;
  }
}

TEST(NameMatcher, RejectsDifferentNameEvenIfItIsTheOnlyCandidate) {
  const std::vector<NamePair> pairs{
      {"Niger", "Nigeria"},
      {"Niger.", "Nigeria"},
      {"Dominica", "Dominican Republic"},
      {"Columbia", "Colombia"},
      {"Virginia", "West Virginia"},
      {"Guinea", "Equatorial Guinea"},
      {"Guinea", "Guinea-Bissau"},
      {"Korea", "Korea (North)"},
      {"Congo", "Congo, Dem. Rep."},
      {"Congo (Kinshasa)", "Congo (Brazzaville)"},
      {"Kansas", "Kansas City"},
      {"Baltimore County", "Baltimore city"},
      {"Miami University", "University of Miami"},
      {"Miami", "University of Miami"},
      {"Boston College", "Boston University"},
      {"Ohio University", "Ohio State University"},
      {"Florida University", "Florida International University"},
      {"Huntington College", "Huntingdon College"},
      {"University of Texas at Austin", "University of Texas at Dallas"},
      {"Ken Griffey", "Ken Griffey Jr."},
      {"Jose Hernandez", "Jose Fernandez"},
      {"George W. Bush", "George H. Bush"},
      {"Henry James", "James Henry"},
      {"Greg Golson", "Gregg Olson"},
      {"Greenville", "Greensville"},
      {"District 12", "District 13"},
      {"District 12", "District 1 2"},
      {"Terminal", "Terminal (2)"},
      {"Visual C++", "Visual C#"},
      {"abc-123", "abc123"},
  };
  for (const auto& [first, second] : pairs) {
    EXPECT_EQ(find_matching_names(first, {second}), Names{}) << first;
    EXPECT_EQ(find_matching_names(second, {first}), Names{}) << second;
  }
}

TEST(NameMatcher, OtherNamesInColumnResolveOrCauseAmbiguity) {
  struct Case {
    std::string_view name;
    Names column;
    Names expected;
  };
  const std::vector<Case> cases{
      {"Baltimore", {"Baltimore County", "Baltimore city"}, {}},
      {"Baltimore", {"BALTIMORE COUNTY", "BALTIMORE CITY"}, {}},
      {"Baltimore Co.", {"Baltimore County", "Baltimore city", "Baltimore"}, {"Baltimore County"}},
      {"Lake", {"Salt Lake County", "Lake County"}, {"Lake County"}},
      {"St Louis",
       {"St. Louis County", "7", "Saint Louis County"},
       {"St. Louis County", "Saint Louis County"}},
      {"Korea", {"Republic of Korea", "Democratic People's Republic of Korea"}, {}},
      {"Congo (Kinshasa)", {"Congo", "Democratic Republic of the Congo"}, {}},
      {"Tulane University", {"Tulane University of Louisiana"}, {"Tulane University of Louisiana"}},
      {"Miami University", {"Miami University-Oxford", "Miami University-Hamilton"}, {}},
      {"Indiana University of Pennsylvania", {"Indiana University"}, {}},
      {"Univ. of Miss.", {"University of Missouri", "University of Mississippi"}, {}},
      {"Yale", {"Yale University", "Duke University"}, {"Yale University"}},
      {"Boston University", {"Boston", "Denver"}, {}},
      {"Harz",
       {"Kreis Harz", "Kreis Kleve", "Kreis Wesel", "Kreis Unna", "Kreis Soest", "Kreis Olpe",
        "Kreis Lippe", "Kreis Borken"},
       {"Kreis Harz"}},
      {"Harz", {"Kreis Harz", "Kleve"}, {}},
      {"Franklin", {"Franklin County", "Laredo Intl"}, {}},
      {"Anderson Rgnl", {"Anderson", "Anderson Municipal"}, {}},
      {"Municipal Airport", {"Municipal"}, {}},
      {"Duke University", {"Duke University-Center for Child and Family Policy"}, {}},
      {"Harz", {}, {}},
  };
  for (const auto& [name, column, expected] : cases) {
    EXPECT_EQ(find_matching_names(name, column), expected) << name;
  }
}

TEST(NameMatcher, EveryValidRandomNameMatchesItself) {
  const Names tokens{"of",   "the",    "St.", "Co",   "Univ", "Rep",  "city",
                     "Main", "Campus", "(",   ")",    ",",    "-",    "'",
                     "007",  "É",      "㎒",  "\xff", "N",    "Intl", "Inc",
                     "Kalb", " ",      " ",   " ",    " ",    " ",    "Massachusetts"};
  std::mt19937 random(1);
  std::vector<std::string> random_names(2000);
  for (std::string& random_name : random_names) {
    for (auto n = random() % 40; n > 0; --n) random_name += tokens[random() % tokens.size()];
  }
  const Names column(random_names.begin(), random_names.end());
  const NameMatcher matcher(column);
  for (std::uint32_t index = 0; index < column.size(); ++index) {
    const TokenizedName name(column[index]);
    // The match is ambiguous if the column also contains the inverted word order.
    if (name.may_be_inverted()) continue;
    EXPECT_EQ(std::ranges::count(matcher.find(column[index]), index), name ? 1 : 0)
        << column[index];
    EXPECT_EQ(matcher.find(random_names[index] + " 987654").size(), 0) << column[index];
  }
}

}  // namespace
}  // namespace lakelift
