find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(lakelift_python NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(nanobind-static PRIVATE -Wno-shadow)
set_target_properties(lakelift_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(lakelift_python PRIVATE lakelift_commands)
target_compile_definitions(lakelift_python PRIVATE LAKELIFT_VERSION="${PROJECT_VERSION}")
# Export only the module's entry point, so that no symbol is interposed across extension modules.
target_link_options(lakelift_python PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)

# Assembles the wheel's contents. With wheel/platlib on PYTHONPATH, they run without installation.
set(wheel ${PROJECT_BINARY_DIR}/wheel)
file(GLOB modules CONFIGURE_DEPENDS lakelift/*.py lakelift/*.pyi lakelift/py.typed)
add_custom_command(OUTPUT ${wheel}/scripts/lakelift
  COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tools/bundle.py ${wheel}
    --program $<TARGET_FILE:lakelift_cli> --module $<TARGET_FILE:lakelift_python>
    --plugin $<TARGET_FILE:lakelift_s3> --libraries ${LAKELIFT_LIBRARY_DIR}
  DEPENDS lakelift_cli lakelift_python lakelift_s3 ${PROJECT_SOURCE_DIR}/tools/bundle.py)
add_custom_target(wheel_contents ALL
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${modules} ${wheel}/platlib/lakelift
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_BINARY_DIR}/share ${wheel}/data/share
  DEPENDS ${wheel}/scripts/lakelift)
add_dependencies(wheel_contents completions)

if(SKBUILD)
  include(Wheel.cmake)
endif()
