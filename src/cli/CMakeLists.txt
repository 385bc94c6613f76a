# Everything but main(). The Python package links it for the lakelift-dask script.
file(GLOB shared CONFIGURE_DEPENDS *.cpp)
list(FILTER shared EXCLUDE REGEX "/(main|allocator)\\.cpp$")
add_library(lakelift_commands STATIC ${shared})
target_link_libraries(lakelift_commands PUBLIC lakelift_report PRIVATE CLI11::CLI11)
target_compile_definitions(lakelift_commands PRIVATE LAKELIFT_VERSION="${PROJECT_VERSION}")

# The sanitizer must see every allocation.
add_executable(lakelift_cli main.cpp $<$<NOT:$<CONFIG:Sanitize>>:allocator.cpp>)
target_link_libraries(lakelift_cli PRIVATE lakelift_commands mimalloc)
add_dependencies(lakelift_cli lakelift_s3)
set_target_properties(lakelift_cli PROPERTIES
  OUTPUT_NAME lakelift RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Each shell's completions, where it looks for them under a prefix.
set(shells bash zsh fish)
set(completion_files bash-completion/completions/lakelift zsh/site-functions/_lakelift
  fish/vendor_completions.d/lakelift.fish)
list(TRANSFORM completion_files PREPEND ${PROJECT_BINARY_DIR}/share/)
foreach(shell completion_file IN ZIP_LISTS shells completion_files)
  add_custom_command(OUTPUT ${completion_file} COMMAND lakelift_cli completions ${shell} > ${completion_file}
    DEPENDS lakelift_cli)
endforeach()
add_custom_target(completions ALL DEPENDS ${completion_files})
