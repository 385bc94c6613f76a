#include "ml/embedding/encoder.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <stdexcept>

#include <onnxruntime/core/session/onnxruntime_c_api.h>

#include "base/shared_library.h"
#include "lakelift/error.h"

namespace lakelift {
namespace {

// The oldest API version with every function used here, so that older libraries also work.
constexpr std::uint32_t kOrtVersion = 14;

const OrtApi& ort() {
  static const OrtApi* const api = [] {
    const SharedLibrary library("libonnxruntime.so", "ONNX Runtime, which --semantic needs");
    auto* base = reinterpret_cast<decltype(&OrtGetApiBase)>(library.get_symbol("OrtGetApiBase"));
    return base()->GetApi(kOrtVersion);
  }();
  if (!api) throw std::runtime_error("--semantic needs ONNX Runtime 1.14 or later");
  return *api;
}

InputError make_model_error(const std::string& cause) {
  return InputError("cannot use the sentence model: " + cause,
                    {"try: --semantic-model with a directory that contains a BERT model for ONNX"});
}

void check_ort_status(OrtStatus* status) {
  if (!status) return;
  const std::string cause = ort().GetErrorMessage(status);
  ort().ReleaseStatus(status);
  throw make_model_error(cause);
}

// Calls the runtime function `make`, whose last parameter receives a new object, and owns it.
template <typename Object, typename Make, typename... Args>
std::shared_ptr<Object> make_ort_object(void (*release)(Object*), Make make, Args... args) {
  Object* object = nullptr;
  check_ort_status(make(args..., &object));
  return {object, release};
}

// Intentionally leaked, because the runtime's statics may be destroyed first at exit.
const OrtEnv* get_ort_env() {
  static const OrtEnv* const env = [] {
    OrtEnv* created = nullptr;
    check_ort_status(ort().CreateEnv(ORT_LOGGING_LEVEL_FATAL, "lakelift", &created));
    check_ort_status(ort().DisableTelemetryEvents(created));
    return created;
  }();
  return env;
}

OrtAllocator* get_ort_allocator() {
  OrtAllocator* allocator = nullptr;
  check_ort_status(ort().GetAllocatorWithDefaultOptions(&allocator));
  return allocator;
}

template <typename GetName>
std::string get_tensor_name(GetName get_name, const OrtSession* session, std::size_t index) {
  char* name = nullptr;
  check_ort_status(get_name(session, index, get_ort_allocator(), &name));
  std::string copy = name;
  check_ort_status(ort().AllocatorFree(get_ort_allocator(), name));
  return copy;
}

template <typename Element>
Element* get_tensor_data(OrtValue* tensor) {
  void* elements = nullptr;
  check_ort_status(ort().GetTensorMutableData(tensor, &elements));
  return static_cast<Element*>(elements);
}

// Builds the input `name`. With no padding and one sentence, the mask is 1 and the type ids are 0.
std::shared_ptr<OrtValue> make_input_tensor(std::string_view name,
                                            std::span<const TokenIds> texts) {
  const std::array shape{std::ssize(texts), std::ssize(texts.front())};
  auto tensor =
      make_ort_object(ort().ReleaseValue, ort().CreateTensorAsOrtValue, get_ort_allocator(),
                      shape.data(), shape.size(), ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64);
  auto* next = get_tensor_data<std::int64_t>(tensor.get());
  for (const TokenIds& tokens : texts) {
    next = name == "input_ids" ? std::ranges::copy(tokens, next).out
                               : std::fill_n(next, tokens.size(), name == "attention_mask");
  }
  return tensor;
}

std::size_t get_embedding_size(const OrtValue* output, std::span<const TokenIds> texts) {
  const auto info =
      make_ort_object(ort().ReleaseTensorTypeAndShapeInfo, ort().GetTensorTypeAndShape, output);
  ONNXTensorElementDataType type{};
  std::size_t rank = 0;
  std::array<std::int64_t, 3> shape{};
  check_ort_status(ort().GetTensorElementType(info.get(), &type));
  check_ort_status(ort().GetDimensionsCount(info.get(), &rank));
  if (rank == shape.size()) check_ort_status(ort().GetDimensions(info.get(), shape.data(), rank));
  if (type != ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT || shape[0] != std::ssize(texts) ||
      shape[1] != std::ssize(texts.front())) {
    throw make_model_error("its first output is not a vector of floats for each token");
  }
  return shape[2];
}

}  // namespace

void normalize_embedding(Embedding& vector) {
  const double squared_norm = std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0);
  if (squared_norm == 0) return;
  for (float& value : vector) value /= std::sqrt(squared_norm);
}

SentenceEncoder::SentenceEncoder(ByteView model) {
  const OrtEnv* env = get_ort_env();
  const auto options = make_ort_object(ort().ReleaseSessionOptions, ort().CreateSessionOptions);
  // Batches run in parallel on lakelift's own threads, which --threads limits.
  check_ort_status(ort().SetIntraOpNumThreads(options.get(), 1));
  session_ = make_ort_object(ort().ReleaseSession, ort().CreateSessionFromArray, env, model.data(),
                             model.size(), options.get());
  std::size_t input_count = 0;
  check_ort_status(ort().SessionGetInputCount(session_.get(), &input_count));
  for (std::size_t i = 0; i < input_count; ++i)
    input_names_.push_back(get_tensor_name(ort().SessionGetInputName, session_.get(), i));
  if (std::ranges::count(input_names_, "input_ids") == 0)
    throw make_model_error("it has no input_ids");
  output_name_ = get_tensor_name(ort().SessionGetOutputName, session_.get(), 0);
}

std::vector<Embedding> SentenceEncoder::embed(std::span<const TokenIds> texts) const {
  std::vector<std::shared_ptr<OrtValue>> tensors;
  std::vector<const OrtValue*> inputs;
  std::vector<const char*> names;
  for (const std::string& name : input_names_) {
    inputs.push_back(tensors.emplace_back(make_input_tensor(name, texts)).get());
    names.push_back(name.c_str());
  }
  const char* output_name = output_name_.c_str();
  const auto output = make_ort_object(ort().ReleaseValue, ort().Run, session_.get(), nullptr,
                                      names.data(), inputs.data(), inputs.size(), &output_name, 1);

  const std::size_t embedding_size = get_embedding_size(output.get(), texts);
  const float* next = get_tensor_data<float>(output.get());
  std::vector<Embedding> embeddings(texts.size(), Embedding(embedding_size));
  for (Embedding& sum : embeddings) {
    for (std::size_t token = 0; token < texts.front().size(); ++token, next += embedding_size)
      std::ranges::transform(sum, std::span(next, embedding_size), sum.begin(), std::plus());
    normalize_embedding(sum);
  }
  return embeddings;
}

}  // namespace lakelift
