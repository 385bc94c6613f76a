#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "lakelift/error.h"

struct zip;
struct zip_file;

namespace lakelift {

// Returns an InputError that reports a damaged workbook.
InputError make_workbook_error(std::string_view detail);

// The zip archive of a workbook. All methods throw InputError.
class XlsxArchive {
 public:
  // One archive entry, inflated as it is read. The archive must outlive it.
  class Entry {
   public:
    Entry(XlsxArchive& archive, const std::string& name);

    // Appends the next chunk to `text`; returns false at the end. The expansion limit applies to
    // the total bytes inflated from the archive, not to the sizes in its directory.
    bool read_chunk(std::string& text);

   private:
    XlsxArchive& archive_;
    std::unique_ptr<zip_file, int (*)(zip_file*)> file_;
  };

  explicit XlsxArchive(const std::filesystem::path& file);

  bool contains(const std::string& name) const { return find_entry(name) >= 0; }
  std::uint64_t stored_bytes() const { return stored_bytes_; }

 private:
  std::int64_t find_entry(const std::string& name) const;

  std::unique_ptr<zip, void (*)(zip*)> zip_;
  std::uint64_t stored_bytes_ = 0;
  std::uint64_t inflated_bytes_ = 0;
};

}  // namespace lakelift
