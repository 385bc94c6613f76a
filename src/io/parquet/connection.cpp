#include "io/parquet/connection.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

namespace lakelift::duck {
namespace {

constexpr std::array<std::pair<const char*, const char*>, 6> kSettings{{
    {"threads", "1"},  // only the calling thread
    {"temp_directory", ""},
    {"autoinstall_known_extensions", "false"},
    {"autoload_known_extensions", "false"},
    // Files are read once, and their /dev/fd paths are reused.
    {"enable_external_file_cache", "false"},
    // Otherwise one corrupt file could fail every later query.
    {"disable_database_invalidation", "true"},
}};

// Makes the text of timestamps inside lists and structs machine-independent. These settings exist
// only after the database is open.
constexpr const char* kUseUtc = "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'";

constexpr std::string_view kFdDirectory = "/dev/fd/";

// Removes the quoted /dev/fd paths from `message`, since they mean nothing to the user.
std::string strip_descriptor_paths(std::string message) {
  for (std::size_t start = 0; (start = message.find(kFdDirectory)) != std::string::npos;) {
    const std::size_t end = message.find_first_not_of("0123456789'\"", start + kFdDirectory.size());
    while (start > 0 && std::string_view(" '\"").find(message[start - 1]) != std::string::npos)
      --start;
    message.erase(start, end - start);
  }
  return message;
}

// DuckDB's messages quote the query on later lines, and may quote raw bytes of a corrupt file.
std::string shorten_error_message(std::string_view message) {
  constexpr std::size_t kMaxMessageBytes = 120;
  constexpr std::string_view kErrorTypeSuffix = "Error: ";
  message = message.substr(0, message.find('\n'));
  if (const std::size_t start = message.find(kErrorTypeSuffix); start != std::string::npos)
    message.remove_prefix(start + kErrorTypeSuffix.size());
  std::string line = strip_descriptor_paths(std::string(message));
  if (line.size() > kMaxMessageBytes) line.replace(kMaxMessageBytes, std::string::npos, "...");
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return line;
}

}  // namespace

Error::Error(const char* message)
    : std::runtime_error(shorten_error_message(message ? message : "no reason given")) {}

Database::Database() {
  UniqueHandle<duckdb_config, &Api::destroy_config> config;
  api().create_config(config.address());
  for (const auto& [name, value] : kSettings) {
    if (api().set_config(config.get(), name, value) == DuckDBError)
      throw std::runtime_error(std::string("cannot start DuckDB: it rejects the setting ") + name);
  }
  char* message = nullptr;
  if (api().open_ext(nullptr, database_.address(), config.get(), &message) == DuckDBError) {
    const std::string reason = message;
    api().free(message);
    throw std::runtime_error("cannot start DuckDB: " + reason);
  }
  Connection(*this).execute(kUseUtc);
}

// Never closed: it has no state to save, and other threads may still use it at exit.
const Database& Database::get_shared() {
  static const auto* const database = new Database;
  return *database;
}

Connection::Connection(const Database& database) {
  if (api().connect(database.get(), connection_.address()) == DuckDBError)
    throw std::runtime_error("cannot connect to DuckDB");
}

Result Connection::execute(const std::string& sql) const {
  Result result;
  if (api().query(get(), sql.c_str(), result.address()) == DuckDBError)
    throw Error(api().result_error(result.address()));
  return result;
}

Result Connection::execute_streaming(const std::string& sql) const {
  UniqueHandle<duckdb_prepared_statement, &Api::destroy_prepare> statement;
  if (api().prepare(get(), sql.c_str(), statement.address()) == DuckDBError)
    throw Error(api().prepare_error(statement.get()));
  Result result;
  if (api().execute_prepared_streaming(statement.get(), result.address()) == DuckDBError)
    throw Error(api().result_error(result.address()));
  return result;
}

Chunk fetch_chunk(Result& result) {
  Chunk chunk(api().fetch_chunk(result.get()));
  if (const char* message = api().result_error(result.address())) throw Error(message);
  return chunk;
}

std::string get_descriptor_literal(const File& file) {
  return fmt::format("'{}{}'", kFdDirectory, file.descriptor());
}

}  // namespace lakelift::duck
