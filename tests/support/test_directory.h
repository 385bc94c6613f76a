#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "base/file.h"

namespace lakelift {

// A TemporaryDirectory in which tests create their input files.
class TestDirectory : public TemporaryDirectory {
 public:
  std::filesystem::path write_file(const std::string& name, std::string_view contents) const {
    std::filesystem::path file = path() / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << contents;
    return file;
  }
};

}  // namespace lakelift
