#include <optional>
#include <utility>

#include <fmt/format.h>

#include "api/lake_context.h"
#include "base/parallel.h"
#include "io/input_reader.h"
#include "io/table_data.h"
#include "io/text_stream.h"
#include "lakelift/error.h"

namespace lakelift {

Table Table::read(const std::filesystem::path& file, std::span<const EncodingRule> encodings,
                  Monitor* monitor) {
  for (const EncodingRule& rule : encodings) check_encoding_name(rule.encoding);
  TableSource source = resolve_table_source(file);
  source.encoding = select_encoding(source.path.filename().string(), encodings);
  if (source.encoding.empty()) source.encoding = select_encoding(source.path.string(), encodings);
  try {
    RawInputTable contents = read_raw_input_table(source);
    source.sheet = contents.sheet;
    for (const std::string& notice : contents.notices)
      if (monitor) monitor->notice(fmt::format("{}: {}", file.string(), notice));
    auto input = std::make_shared<const InputTable>(file.string(), std::move(contents.header),
                                                    std::move(contents.rows));
    return Table(std::make_shared<const Data>(Data{std::move(source), std::move(input), {}}));
  } catch (const InputError& error) {
    const bool has_remedy = std::string_view(error.what()).find("\n  try: ") != std::string::npos;
    std::error_code ignored;
    const char* action = std::filesystem::exists(source.path, ignored)
                             ? "repairing it, or saving it again as"
                             : "the path of a table in";
    const std::string remedy = fmt::format("try: {} {}", action, describe_formats());
    throw InputError(fmt::format("cannot read {}: {}", file.string(), error.what()),
                     {has_remedy ? "" : remedy});
  }
}

Table Lake::read(const std::filesystem::path& file) const {
  std::optional<Table> table;
  run_with_threads(context_->threads, [&] {
    table = Table::read(file, context_->settings.encodings, &context_->monitor);
  });
  return *table;
}

}  // namespace lakelift
