find_package(GTest REQUIRED)

# One test program for each module; the tests in cli/ drive the real program from pytest.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
foreach(source IN LISTS sources)
  get_filename_component(module ${source} DIRECTORY)
  if(NOT TARGET ${module}_test)
    add_executable(${module}_test)
    target_include_directories(${module}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(${module}_test PRIVATE lakelift_${module} GTest::gmock_main)
    # The tests' own code need not be fast, and compiles in half the time this way.
    target_compile_options(${module}_test PRIVATE -O0)
    add_test(NAME ${module} COMMAND ${module}_test --gtest_brief=1)
  endif()
  target_sources(${module}_test PRIVATE ${source})
endforeach()
target_link_libraries(api_test PRIVATE lakelift_report)  # it compares results as JSON

# Only clang can link this; `./dev fuzz` builds and runs it.
add_executable(parsers_fuzz EXCLUDE_FROM_ALL fuzz/parsers_fuzz.cpp)
target_include_directories(parsers_fuzz PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(parsers_fuzz PRIVATE lakelift_plan)
target_link_options(parsers_fuzz PRIVATE -fsanitize=fuzzer)
