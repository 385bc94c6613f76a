#pragma once

#include <type_traits>
#include <utility>

#include <duckdb.h>

#include "base/shared_library.h"

// DuckDB's C API, loaded on first use. Linking the library would add 9 ms to the startup of every
// run, and most runs do not use Parquet.

namespace lakelift::duck {

inline void* load_function(const char* name) {
  static const SharedLibrary library("libduckdb.so", "DuckDB, which Parquet needs");
  return library.get_symbol(name);
}

#define LAKELIFT_DUCKDB_TYPED(name, ...)       \
  std::add_pointer_t<__VA_ARGS__> const name = \
      reinterpret_cast<std::add_pointer_t<__VA_ARGS__>>(load_function("duckdb_" #name))
#define LAKELIFT_DUCKDB_FUNCTION(name) LAKELIFT_DUCKDB_TYPED(name, decltype(duckdb_##name))

// The scalar function API is newer than the packaged duckdb.h.
using ScalarHandle = struct OpaqueScalar*;
using ScalarBody = void(duckdb_function_info, duckdb_data_chunk arguments, duckdb_vector result);

// The function table. Each member is the C function of the same name, less its `duckdb_` prefix.
struct Api {
  LAKELIFT_DUCKDB_FUNCTION(close);
  LAKELIFT_DUCKDB_FUNCTION(column_count);
  LAKELIFT_DUCKDB_FUNCTION(column_logical_type);
  LAKELIFT_DUCKDB_FUNCTION(connect);
  LAKELIFT_DUCKDB_FUNCTION(create_config);
  LAKELIFT_DUCKDB_FUNCTION(create_logical_type);
  LAKELIFT_DUCKDB_FUNCTION(data_chunk_get_size);
  LAKELIFT_DUCKDB_FUNCTION(data_chunk_get_vector);
  LAKELIFT_DUCKDB_FUNCTION(decimal_internal_type);
  LAKELIFT_DUCKDB_FUNCTION(decimal_scale);
  LAKELIFT_DUCKDB_FUNCTION(destroy_config);
  LAKELIFT_DUCKDB_FUNCTION(destroy_data_chunk);
  LAKELIFT_DUCKDB_FUNCTION(destroy_logical_type);
  LAKELIFT_DUCKDB_FUNCTION(destroy_prepare);
  LAKELIFT_DUCKDB_FUNCTION(destroy_result);
  LAKELIFT_DUCKDB_FUNCTION(disconnect);
  LAKELIFT_DUCKDB_FUNCTION(execute_prepared_streaming);
  LAKELIFT_DUCKDB_FUNCTION(fetch_chunk);
  LAKELIFT_DUCKDB_FUNCTION(free);
  LAKELIFT_DUCKDB_FUNCTION(get_type_id);
  LAKELIFT_DUCKDB_FUNCTION(open_ext);
  LAKELIFT_DUCKDB_FUNCTION(prepare);
  LAKELIFT_DUCKDB_FUNCTION(prepare_error);
  LAKELIFT_DUCKDB_FUNCTION(query);
  LAKELIFT_DUCKDB_FUNCTION(result_error);
  LAKELIFT_DUCKDB_FUNCTION(set_config);
  LAKELIFT_DUCKDB_FUNCTION(validity_set_row_invalid);
  LAKELIFT_DUCKDB_FUNCTION(vector_assign_string_element_len);
  LAKELIFT_DUCKDB_FUNCTION(vector_ensure_validity_writable);
  LAKELIFT_DUCKDB_FUNCTION(vector_get_data);
  LAKELIFT_DUCKDB_FUNCTION(vector_get_validity);

  LAKELIFT_DUCKDB_TYPED(create_scalar_function, ScalarHandle());
  LAKELIFT_DUCKDB_TYPED(destroy_scalar_function, void(ScalarHandle*));
  LAKELIFT_DUCKDB_TYPED(register_scalar_function, duckdb_state(duckdb_connection, ScalarHandle));
  LAKELIFT_DUCKDB_TYPED(scalar_function_add_parameter, void(ScalarHandle, duckdb_logical_type));
  LAKELIFT_DUCKDB_TYPED(scalar_function_get_extra_info, const void*(duckdb_function_info));
  LAKELIFT_DUCKDB_TYPED(scalar_function_set_extra_info,
                        void(ScalarHandle, const void*, duckdb_delete_callback_t));
  LAKELIFT_DUCKDB_TYPED(scalar_function_set_function, void(ScalarHandle, ScalarBody*));
  LAKELIFT_DUCKDB_TYPED(scalar_function_set_name, void(ScalarHandle, const char*));
  LAKELIFT_DUCKDB_TYPED(scalar_function_set_return_type, void(ScalarHandle, duckdb_logical_type));
};

#undef LAKELIFT_DUCKDB_FUNCTION
#undef LAKELIFT_DUCKDB_TYPED

// Returns the function table. Throws std::runtime_error if the library is missing. Thread-safe.
inline const Api& api() {
  static const Api functions;
  return functions;
}

// Owns a DuckDB handle, and frees it with the Api member that `kDestroy` points to.
template <typename Handle, auto kDestroy>
class UniqueHandle {
 public:
  UniqueHandle() = default;
  explicit UniqueHandle(Handle handle) : handle_(handle) {}
  UniqueHandle(UniqueHandle&& other) noexcept
      : api_(other.api_), handle_(std::exchange(other.handle_, {})) {}
  UniqueHandle& operator=(UniqueHandle&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~UniqueHandle() { (api_->*kDestroy)(&handle_); }

  Handle get() const { return handle_; }
  Handle* address() { return &handle_; }

 private:
  const Api* api_ = &api();
  Handle handle_{};
};

using Chunk = UniqueHandle<duckdb_data_chunk, &Api::destroy_data_chunk>;
using LogicalType = UniqueHandle<duckdb_logical_type, &Api::destroy_logical_type>;
using Result = UniqueHandle<duckdb_result, &Api::destroy_result>;
using ScalarFunction = UniqueHandle<ScalarHandle, &Api::destroy_scalar_function>;

}  // namespace lakelift::duck
