# Makes the library lakelift_<name> from the sources under the directory `name`, and links it against
# the previous module and the further arguments. A subdirectory with a CMakeLists.txt builds itself.
function(lakelift_module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(lakelift_${name} STATIC)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH directory)
    if(EXISTS ${directory}/CMakeLists.txt)
      continue()
    endif()
    target_sources(lakelift_${name} PRIVATE ${source})
    # Highway has such a file include itself, so it can't share a translation unit.
    file(STRINGS ${source} includes_itself REGEX "hwy/foreach_target.h")
    if(includes_itself)
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()

  target_include_directories(lakelift_${name}
    PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(lakelift_${name} PUBLIC ${previous_module} ${ARGN})
  set(previous_module lakelift_${name} PARENT_SCOPE)
  set_property(GLOBAL APPEND PROPERTY LAKELIFT_OBJECTS $<TARGET_OBJECTS:lakelift_${name}>)
endfunction()

# Joins the module's text files named after `name` into one string literal, which a source of the
# module gets with #include "<name>.inc".
function(lakelift_embed module name)
  set(text "")
  foreach(file IN LISTS ARGN)
    file(READ ${module}/${file} part)
    string(APPEND text "${part}\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${module}/${file})
  endforeach()
  file(CONFIGURE OUTPUT ${name}.inc CONTENT [[R"embedded(@text@)embedded"]] @ONLY)
  target_include_directories(lakelift_${module} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
