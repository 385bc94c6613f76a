# What `cmake --install` gives: the program, and the library as the CMake package `lakelift`.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

get_property(objects GLOBAL PROPERTY LAKELIFT_OBJECTS)
add_library(lakelift_shared SHARED ${objects})
add_library(lakelift::lakelift ALIAS lakelift_shared)
target_link_libraries(lakelift_shared PRIVATE lakelift_report)
add_dependencies(lakelift_shared lakelift_s3)
target_link_options(lakelift_shared PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
target_compile_features(lakelift_shared INTERFACE cxx_std_20)
target_include_directories(lakelift_shared INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# A program that links it must also get the C++ runtime that lies with its dependencies.
target_link_directories(lakelift_shared INTERFACE $<1:${LAKELIFT_LIBRARY_DIR}>)
set_target_properties(lakelift_shared PROPERTIES OUTPUT_NAME lakelift EXPORT_NAME lakelift
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
# Each must also find the S3 plug-in, which is installed beside the library.
file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET lakelift_shared PROPERTY INSTALL_RPATH ${LAKELIFT_LIBRARY_DIR} $ORIGIN)
set_property(TARGET lakelift_cli
  PROPERTY INSTALL_RPATH ${LAKELIFT_LIBRARY_DIR} $ORIGIN/${lib_from_bin})

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/lakelift)
write_basic_package_version_file(lakelift-config-version.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS lakelift_cli)
install(TARGETS lakelift_s3 DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(TARGETS lakelift_shared EXPORT lakelift)
install(EXPORT lakelift NAMESPACE lakelift:: DESTINATION ${package} FILE lakelift-config.cmake)
install(FILES ${PROJECT_BINARY_DIR}/lakelift-config-version.cmake DESTINATION ${package})
install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ TYPE DATA)
