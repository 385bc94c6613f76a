#include "io/text_stream.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <system_error>

#include <fmt/format.h>
#include <unicode/ucnv.h>
#include <unicode/ustring.h>
#include <zlib-ng.h>

#include "base/text.h"
#include "io/limits.h"

namespace lakelift {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{64} << 10;

icu::LocalUConverterPointer open_converter(const std::string& name) {
  UErrorCode status = U_ZERO_ERROR;
  icu::LocalUConverterPointer converter(ucnv_open(name.c_str(), &status));
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                      &status);
  if (U_FAILURE(status) || name.empty()) {
    throw InputError(fmt::format("\"{}\" is not a known encoding", name),
                     {"try: windows-1252, latin1, utf-16le, shift_jis or gb18030"});
  }
  return converter;
}

}  // namespace

class TextStream::Decoder {
 public:
  Decoder(const std::filesystem::path& path, std::string encoding)
      : file_(zng_gzopen(path.c_str(), "rbe"), zng_gzclose), encoding_(std::move(encoding)) {
    if (!file_) throw InputError(std::generic_category().message(errno));
    read_chunk();
    UErrorCode status = U_ZERO_ERROR;
    std::int32_t bom_size = 0;
    const char* bom_encoding = ucnv_detectUnicodeSignature(
        unread_.data(), static_cast<std::int32_t>(unread_.size()), &bom_size, &status);
    // The UTF-7 BOM, +/v8, is also plain ASCII text.
    if (bom_encoding && std::string_view(bom_encoding) != "UTF-7") {
      encoding_ = bom_encoding;
      unread_.remove_prefix(bom_size);
    }
    source_ = open_converter(encoding_);
  }

  const std::string& encoding() const { return encoding_; }

  bool fill(std::string& text, std::size_t size) {
    while (text.size() < size && !finished_) decode_chunk(text);
    return !finished_;
  }

 private:
  void read_chunk() {
    const int count = zng_gzread(file_.get(), raw_->data(), kChunkBytes);
    int error_code = Z_OK;
    zng_gzerror(file_.get(), &error_code);
    if (error_code == Z_ERRNO) throw InputError(std::generic_category().message(errno));
    if (error_code != Z_OK) throw InputError("the gzip data is damaged or cut short");
    if (!zng_gzdirect(file_.get()))
      limiter_.check(zng_gzoffset(file_.get()), zng_gztell(file_.get()));
    unread_ = {raw_->data(), static_cast<std::size_t>(count)};
  }

  void decode_chunk(std::string& text) {
    const bool at_end = zng_gzeof(file_.get());
    const char* from = unread_.data();
    char* to = decoded_->data();
    UErrorCode status = U_ZERO_ERROR;
    ucnv_convertEx(utf8_.getAlias(), source_.getAlias(), &to, to + decoded_->size(), &from,
                   from + unread_.size(), pivot_.data(), &pivot_from_, &pivot_to_,
                   pivot_.data() + pivot_.size(), 0, at_end, &status);
    const std::string_view decoded(decoded_->data(), to);
    const std::size_t nul = decoded.find('\0');
    lines_.advance(decoded.substr(0, nul));
    const std::size_t line = lines_.line();
    if (nul != std::string_view::npos && line > 1)
      throw EncodingError(fmt::format("line {} has a NUL byte, which text never has", line));
    if (nul != std::string_view::npos || (U_FAILURE(status) && encoding_ == "UTF-8" &&
                                          unread_.find('\0') != std::string_view::npos)) {
      throw EncodingError(
          "binary data, not text (for UTF-16 with no mark, use --encoding utf-16le)");
    }
    if (U_FAILURE(status)) {
      throw EncodingError(
          fmt::format("line {} is not {} text; name its encoding, as in --encoding windows-1252",
                      line, encoding_));
    }
    text += decoded;
    finished_ = at_end;
    if (!at_end) read_chunk();
  }

  using RawBuffer = std::array<char, kChunkBytes>;
  // One input byte decodes to at most four UTF-8 bytes.
  using DecodedBuffer = std::array<char, 4 * kChunkBytes + 16>;

  std::unique_ptr<gzFile_s, decltype(&zng_gzclose)> file_;
  std::string encoding_;
  icu::LocalUConverterPointer source_;
  icu::LocalUConverterPointer utf8_ = open_converter("UTF-8");
  std::unique_ptr<RawBuffer> raw_ = std::make_unique_for_overwrite<RawBuffer>();
  std::unique_ptr<DecodedBuffer> decoded_ = std::make_unique_for_overwrite<DecodedBuffer>();
  std::string_view unread_;
  std::array<UChar, 1024> pivot_{};
  UChar* pivot_from_ = pivot_.data();
  UChar* pivot_to_ = pivot_.data();
  LineCounter lines_;
  ExpansionLimiter limiter_;
  bool finished_ = false;
};

bool is_utf8(std::string_view text) {
  if (std::ranges::all_of(text, is_ascii)) return true;
  UErrorCode status = U_ZERO_ERROR;
  u_strFromUTF8(nullptr, 0, nullptr, text.data(), static_cast<std::int32_t>(text.size()), &status);
  return status != U_INVALID_CHAR_FOUND;
}

void check_encoding_name(const std::string& name) { open_converter(name); }

TextStream::TextStream(const std::filesystem::path& file, const std::string& fallback_encoding) {
  std::string encoding = "UTF-8";
  if (!fallback_encoding.empty()) {
    // Try UTF-8 first, so that one --encoding flag works for a lake that mixes both encodings.
    try {
      Decoder utf8_probe(file, encoding);
      for (std::string text; utf8_probe.fill(text, 1);) text.clear();
    } catch (const EncodingError&) {
      encoding = fallback_encoding;
    }
  }
  decoder_ = std::make_unique<Decoder>(file, encoding);
}

TextStream::~TextStream() = default;

bool TextStream::fill(std::string& text, std::size_t size) { return decoder_->fill(text, size); }

const std::string& TextStream::encoding() const { return decoder_->encoding(); }

}  // namespace lakelift
