#pragma once

#include <string>
#include <string_view>

#include "report/markup.h"

// The frame and the stylesheet that all HTML reports share.

namespace lakelift {

struct ReportPage {
  std::string headline;
  Markup body;
  bool is_wide = false;  // for a diagram, which needs more width than prose

  // Returns a complete HTML document.
  std::string render_document() const;
  // Returns a fragment with scoped styles, to embed in another page.
  std::string render_fragment() const;
};

// Returns `body` under the heading `title`, or nothing if `body` is empty.
Markup render_section(std::string_view title, const Markup& body);

// Returns a term and its definition, or nothing if `detail` is empty.
Markup render_definition(std::string_view term, const Markup& detail);

}  // namespace lakelift
