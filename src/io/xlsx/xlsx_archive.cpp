#include "io/xlsx/xlsx_archive.h"

#include <array>
#include <cstddef>
#include <system_error>

#include <fmt/format.h>
#include <zip.h>

#include "base/file.h"
#include "io/limits.h"

namespace lakelift {
namespace {

constexpr std::size_t kInflatedChunkBytes = std::size_t{64} << 10;

// Checks that `path` starts with a zip signature, and returns its size in bytes.
std::uint64_t check_signature(const std::filesystem::path& path) try {
  File file = File::open_for_reading(path);
  std::array<char, 8> buffer{};
  const std::string_view start(buffer.data(), file.read(buffer));
  if (start.empty()) throw InputError("empty file");
  // Encrypted workbooks and .xls files are OLE compound files, not zip archives.
  if (start == "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1")
    throw InputError("an encrypted workbook or an old .xls one; save it as .xlsx with no password");
  if (!start.starts_with("PK")) throw InputError("not an .xlsx workbook, despite its name");
  return file.size();
} catch (const std::system_error& error) {
  throw InputError(error.code().message());
}

}  // namespace

InputError make_workbook_error(std::string_view detail) {
  return InputError(fmt::format("a damaged workbook: {}", detail));
}

XlsxArchive::XlsxArchive(const std::filesystem::path& file)
    : zip_(nullptr, zip_discard), stored_bytes_(check_signature(file)) {
  zip_.reset(zip_open(file.c_str(), ZIP_RDONLY, nullptr));
  if (!zip_) throw make_workbook_error("its zip directory is missing or unreadable");
}

std::int64_t XlsxArchive::find_entry(const std::string& name) const {
  const std::int64_t exact = zip_name_locate(zip_.get(), name.c_str(), 0);
  return exact >= 0 ? exact : zip_name_locate(zip_.get(), name.c_str(), ZIP_FL_NOCASE);
}

XlsxArchive::Entry::Entry(XlsxArchive& archive, const std::string& name)
    : archive_(archive), file_(nullptr, zip_fclose) {
  const std::int64_t index = archive.find_entry(name);
  if (index < 0) throw make_workbook_error("a part that it refers to is missing");
  file_.reset(zip_fopen_index(archive.zip_.get(), index, 0));
  if (file_) return;
  if (zip_error_code_zip(zip_get_error(archive.zip_.get())) == ZIP_ER_NOPASSWD)
    throw InputError("an encrypted workbook; save it with no password");
  throw make_workbook_error(zip_strerror(archive.zip_.get()));
}

bool XlsxArchive::Entry::read_chunk(std::string& text) {
  const std::size_t size = text.size();
  text.resize(size + kInflatedChunkBytes);
  const std::int64_t count = zip_fread(file_.get(), text.data() + size, kInflatedChunkBytes);
  if (count < 0) throw make_workbook_error(zip_file_strerror(file_.get()));
  text.resize(size + count);
  check_expansion(archive_.stored_bytes_, archive_.inflated_bytes_ += count);
  return count > 0;
}

}  // namespace lakelift
