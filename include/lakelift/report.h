#pragma once

#include <string>

#include "lakelift/catalog.h"
#include "lakelift/discovery.h"

// Renders a result as self-contained HTML without scripts. See docs/guide/results.md.

namespace lakelift {

// Returns a complete HTML document.
std::string to_html(const DiscoverResult& result);
std::string to_html(const CatalogResult& result);

// Returns a fragment to embed in another page, such as a notebook. Its styles are scoped to it.
std::string to_html_fragment(const DiscoverResult& result);
std::string to_html_fragment(const CatalogResult& result);

}  // namespace lakelift
