#pragma once

#include <string>

namespace lakelift {

// The encoding of files that are not UTF-8 and have no byte order mark.
struct EncodingRule {
  std::string glob = "*";  // matches the lake-relative path, or the input table's path or name
  std::string encoding;    // any ICU encoding name, such as windows-1252
};

}  // namespace lakelift
