# `pip install` asks only for Python and a compiler, so it fetches the libraries that it bundles.
if(SKBUILD)
  set(fetched ${PROJECT_BINARY_DIR}/libraries)
  execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND ${Python_EXECUTABLE}
    ${PROJECT_SOURCE_DIR}/tools/conda_install.py
    ${PROJECT_SOURCE_DIR}/tools/requirements/conda-libraries.txt ${fetched})
  list(PREPEND CMAKE_PREFIX_PATH ${fetched})
endif()

find_package(aws-cpp-sdk-core REQUIRED)
find_package(aws-cpp-sdk-s3 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(libzip REQUIRED)
find_package(mimalloc REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(TBB REQUIRED)
find_package(zlib-ng REQUIRED)

# These ship no CMake package. Only their headers are needed to build.
function(lakelift_find_header name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  add_library(headers::${name} INTERFACE IMPORTED)
  target_include_directories(headers::${name} INTERFACE ${${name}_INCLUDE_DIR})
endfunction()
lakelift_find_header(boost boost/unordered/unordered_flat_map.hpp)
lakelift_find_header(duckdb duckdb.h)
lakelift_find_header(nanoflann nanoflann.hpp)
lakelift_find_header(onnxruntime onnxruntime/core/session/onnxruntime_c_api.h)
lakelift_find_header(xxhash xxhash.h)

# The packaged libraries may need a newer C++ runtime than the compiler's; it lies beside them.
get_filename_component(LAKELIFT_LIBRARY_DIR ${ICU_UC_LIBRARY_RELEASE} DIRECTORY)
link_directories(${LAKELIFT_LIBRARY_DIR})
add_link_options(LINKER:--disable-new-dtags LINKER:--as-needed)
# The S3 plug-in is built beside the program.
list(APPEND CMAKE_BUILD_RPATH ${PROJECT_BINARY_DIR})
