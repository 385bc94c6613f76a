#pragma once

#include <string>

#include "lakelift/catalog.h"
#include "lakelift/discovery.h"
#include "lakelift/results.h"

// Serializes each result as one JSON object. docs/reference/cli.md lists the fields.

namespace lakelift {

std::string to_json(const IndexResult& result);
std::string to_json(const InspectResult& result);
std::string to_json(const CatalogResult& result);
std::string to_json(const JoinsResult& result);
std::string to_json(const CorrelateResult& result);
std::string to_json(const DiscoverResult& result);
std::string to_json(const ApplyResult& result);
std::string to_json(const SqlResult& result);

}  // namespace lakelift
