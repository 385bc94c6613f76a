#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "catalog/catalog.h"
#include "catalog/corrections.h"
#include "table/input_table.h"

// Turns a --catalog file (docs/reference/catalog.md) into corrections, in two steps: parsing needs
// only the text, and resolving needs the tables. Every InputError names the file and the entry.

namespace lakelift {

// A catalog file that is well formed, but whose names have not been checked against any table.
struct CatalogFile {
  // Both throw InputError for invalid JSON, an unknown field or value, or entries that contradict
  // each other. `label` names the text in messages.
  static CatalogFile load(const std::filesystem::path& file);
  static CatalogFile from_json(std::string_view json, std::string label);

  std::string label;
  CatalogCorrections statements;  // the relationships are in file order
};

// Returns the corrections of `file` for the lake of `uncorrected` and the table `input`. If `input`
// is null, drops the entries about it. Throws InputError if a name does not exist, or if a table's
// contents contradict an entry.
//
// An entry that only restates what `uncorrected`, the lake's catalog without corrections, infers is
// never a contradiction. So the output of `lakelift catalog --json` is always a valid file.
CatalogCorrections resolve_corrections(const CatalogFile& file, const Catalog& uncorrected,
                                       const InputTable* input);

}  // namespace lakelift
