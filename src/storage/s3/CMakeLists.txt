# Implements storage/bucket.h through the AWS SDK. It is a plug-in, loaded on demand.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(lakelift_s3 MODULE ${sources})
target_link_libraries(lakelift_s3 PRIVATE lakelift_base aws-cpp-sdk-s3)
target_link_options(lakelift_s3 PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(lakelift_s3 PROPERTIES OUTPUT_NAME lakelift-s3
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH ${LAKELIFT_LIBRARY_DIR})
