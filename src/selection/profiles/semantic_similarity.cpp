#include "selection/profiles/semantic_similarity.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>

#include "base/text.h"
#include "ml/embedding/embeddings.h"
#include "table/words.h"

namespace lakelift {
namespace {

// Turns "medianIncome_2020" into "median Income 2020", without stemming ("gas" to "ga").
std::string make_phrase(std::string_view name) {
  std::string phrase;
  for (const char c : name) {
    if (is_upper(c) && !phrase.empty() && is_lower(phrase.back())) phrase += ' ';
    phrase += c == '_' || c == '-' || c == '.' ? ' ' : c;
  }
  return std::string(trim(phrase));
}

std::string make_table_phrase(const TableName& table) {
  return make_phrase(std::string(get_file_stem(table.path)) + ' ' + table.sheet);
}

// Skips phrases that have no embedding because the job was canceled.
Embedding average_embeddings(std::span<const std::string> phrases, const Embeddings& embeddings) {
  Embedding sum;
  for (const std::string& phrase : phrases) {
    const auto found = embeddings.find(phrase);
    if (phrase.empty() || found == embeddings.end()) continue;
    sum.resize(found->second.size());
    std::ranges::transform(sum, found->second, sum.begin(), std::plus());
  }
  normalize_embedding(sum);
  return sum;
}

class SemanticProfile : public Profile {
 public:
  explicit SemanticProfile(const SemanticSimilarity& similarity) : similarity_(similarity) {}

  double measure(const CandidateSample& candidate) const override {
    return similarity_.get_similarity(candidate.plan);
  }

 private:
  const SemanticSimilarity& similarity_;
};

}  // namespace

SemanticSimilarity::SemanticSimilarity(const CandidateStore& store,
                                       std::span<const std::string> input_names,
                                       const std::string& target, const Directories& directories,
                                       Monitor& monitor) {
  // The target has the same weight as all columns together.
  std::vector<std::string> input_phrases(input_names.size(), make_phrase(target));
  for (const std::string& name : input_names) input_phrases.push_back(make_phrase(name));
  for (std::size_t i = 0; i < store.size(); ++i)
    similarities_[{store.load_plan(i).table(), store.load_plan(i).column_name()}] = 0;

  const auto make_phrases = [](const auto& names) {
    return std::vector{make_table_phrase(names.first), make_phrase(names.second)};
  };
  std::set<std::string> phrases(input_phrases.begin(), input_phrases.end());
  for (const auto& entry : similarities_)
    for (const std::string& phrase : make_phrases(entry.first)) phrases.insert(phrase);
  const ModelFiles model =
      directories.model.empty() ? fetch_default_model(monitor) : locate_model(directories.model);
  const Embeddings embeddings = embed_texts(phrases, model, directories.cache, monitor);

  const Embedding input = average_embeddings(input_phrases, embeddings);
  for (auto& [names, cosine] : similarities_) {
    const Embedding embedding = average_embeddings(make_phrases(names), embeddings);
    if (embedding.size() == input.size())
      cosine = std::inner_product(input.begin(), input.end(), embedding.begin(), 0.0);
  }
}

double SemanticSimilarity::get_similarity(const FeaturePlan& plan) const {
  const double cosine = similarities_.at({plan.table(), plan.column_name()});
  return cosine > 0 ? std::min(cosine, 1.0) : 0;
}

std::unique_ptr<Profile> SemanticSimilarity::make_profile() const {
  return std::make_unique<SemanticProfile>(*this);
}

}  // namespace lakelift
