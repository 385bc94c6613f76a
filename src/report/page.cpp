#include "report/page.h"

namespace lakelift {
namespace {

constexpr std::string_view kStylesheet =
#include "style.inc"
    ;

Markup render_page_content(const ReportPage& page) {
  // The two ignore classes stop MathJax in notebooks from parsing $ signs in names.
  return format_html(
      "<div class=\"lakelift{} tex2jax_ignore mathjax_ignore\">\n"
      "<header><p class=\"brand\">lakelift</p><h1>{}</h1></header>\n{}</div>\n",
      page.is_wide ? " wide-page" : "", page.headline, page.body);
}

}  // namespace

std::string ReportPage::render_document() const {
  return format_html(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{}</title>
<style>
body {{ margin: 0 }}
{}</style>
</head>
<body class="lakelift-page">
{}</body>
</html>
)",
                     headline, Markup{std::string(kStylesheet)}, render_page_content(*this))
      .source;
}

std::string ReportPage::render_fragment() const {
  return fmt::format("<style>\n{}</style>\n{}", kStylesheet, render_page_content(*this).source);
}

Markup render_section(std::string_view title, const Markup& body) {
  return body.source.empty() ? body
                             : format_html("<section>\n<h2>{}</h2>\n{}</section>\n", title, body);
}

Markup render_definition(std::string_view term, const Markup& detail) {
  return detail.source.empty() ? detail : format_html("<dt>{}</dt><dd>{}</dd>\n", term, detail);
}

}  // namespace lakelift
