#pragma once

#include <string>

#include "lakelift/catalog.h"
#include "lakelift/discovery.h"
#include "lakelift/results.h"
#include "report/screen.h"

// Human-readable terminal output for each result type.

namespace lakelift {

std::string to_text(const IndexResult& result, const Screen& screen);
std::string to_text(const InspectResult& result, const Screen& screen);
std::string to_text(const CatalogResult& result, const Screen& screen);
std::string to_text(const JoinsResult& result, const Screen& screen);
std::string to_text(const CorrelateResult& result, const Screen& screen);
std::string to_text(const DiscoverResult& result, const Screen& screen);
std::string to_text(const ApplyResult& result, const Screen& screen);
std::string to_text(const SqlResult& result, const Screen& screen);

}  // namespace lakelift
