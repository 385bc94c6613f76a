# One static library for each stage, in dependency order: a module may include only those listed
# before it. Further arguments are the third-party libraries that the module introduces.
lakelift_module(base fmt::fmt TBB::tbb headers::boost headers::xxhash ${CMAKE_DL_LIBS})
lakelift_module(storage)
lakelift_module(table FastFloat::fast_float hwy::hwy hwy::hwy_contrib ICU::uc)
lakelift_module(io headers::duckdb libzip::zip pugixml::pugixml zlib-ng::zlib)
lakelift_module(index)
lakelift_module(distributed)
lakelift_module(catalog nlohmann_json::nlohmann_json)
lakelift_module(plan)
lakelift_module(execution headers::nanoflann)
lakelift_module(sql)
lakelift_module(stats Eigen3::Eigen)
lakelift_module(ml headers::onnxruntime)
lakelift_module(join_discovery)
lakelift_module(features)
lakelift_module(correlation)
lakelift_module(selection)
lakelift_module(objectives)
lakelift_module(api)
lakelift_module(report)

target_compile_definitions(lakelift_io PUBLIC WITH_GZFILEOP)  # zlib-ng's gzip file API
# Each SQL macro comes after those that it uses.
lakelift_embed(sql macros cells.sql times.sql keys.sql places.sql)
lakelift_embed(report style page.css)

add_subdirectory(storage/s3)
add_subdirectory(cli)
