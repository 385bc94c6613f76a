#include "catalog/time_names.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <vector>

#include "base/text.h"
#include "catalog/parameters.h"
#include "table/column_roles.h"
#include "table/words.h"

namespace lakelift {
namespace {

// Returns words as split_name_words() gives them, so without accents or a plural ending. One that
// ends in * is a prefix, which also covers inflections and compounds such as Geburtsdatum.
std::string_view get_hint_words(TimeNameHint hint) {
  switch (hint) {
    case TimeNameHint::birth:
      return "birth* dob born built found* establish* geburt* geboren baujahr nacimiento naissance "
             "nascimento";
    case TimeNameHint::creation:
      return "signup* signed regist* join* hire* enrol* launch* since anmeld* eintritt* seit alta "
             "inscri*";
    case TimeNameHint::plan:
      return "due expir* deadline maturity schedul* planned expected estimated promised limit "
             "renewal horizon fallig* faellig* frist* geplant* vencimiento limite previst* "
             "estimad*";
    case TimeNameHint::last_change:
      return "last* latest next update* modif* changed edited letzte* zuletzt geandert* geaendert* "
             "anderung* aenderung* aktualisier* ultim* actualiz* dernier*";
    case TimeNameHint::export_time:
      return "export* loaded extract* ingest* sync* scrape* crawl* retrieved download* etl geladen "
             "abzug* carga extraccion";
    case TimeNameHint::validity:
      return "valid* effective gultig* gueltig* vigen*";
    case TimeNameHint::period_end:
      return "end ending ended snapshot asof ende stichtag fin cierre";
    case TimeNameHint::cutoff:
      return "cutoff asof snapshot prediction reference stichtag corte";
    case TimeNameHint::current_state:
      return "statu outcome resolution zustand estatu estado statut etat";
  }
  return {};
}

// A compound such as Lieferdatum also says what happened.
bool is_time_word(const std::string& word) {
  return has_time_name({.name = word}) && (word == "datum" || !word.ends_with("datum"));
}

}  // namespace

bool has_time_hint(std::string_view name, TimeNameHint hint) {
  std::vector<std::string> words = split_name_words(name);
  // Adds adjacent pairs, so that as_of and cut_off match.
  for (std::size_t i = 1, count = words.size(); i < count; ++i)
    words.push_back(words[i - 1] + words[i]);
  for (const auto entry : std::views::split(get_hint_words(hint), ' ')) {
    std::string_view pattern(entry.begin(), entry.end());
    const bool is_prefix = consume_suffix(pattern, "*");
    const auto matches = [&](const std::string& word) {
      return is_prefix ? word.starts_with(pattern) : word == pattern;
    };
    if (std::ranges::any_of(words, matches)) return true;
  }
  return false;
}

bool is_generic_time_name(std::string_view name) {
  return std::ranges::all_of(split_name_words(name), is_time_word);
}

bool shares_word_stem(std::string_view name, std::string_view other, std::string_view ignored) {
  const auto has_stem = [](std::string_view text, std::string_view stem) {
    return std::ranges::any_of(split_name_words(text),
                               [&](const std::string& word) { return word.starts_with(stem); });
  };
  return std::ranges::any_of(split_name_words(name), [&](const std::string& word) {
    const std::string stem = word.substr(0, kSharedStemLength);
    return word.size() >= kMinStemWordLength && !is_time_word(word) && !has_stem(ignored, stem) &&
           has_stem(other, stem);
  });
}

}  // namespace lakelift
