# Installs the directories under ${wheel} into scikit-build-core's staging directories.
foreach(part IN ITEMS platlib scripts data)
  string(TOUPPER ${part} name)
  install(DIRECTORY ${wheel}/${part}/ DESTINATION ${SKBUILD_${name}_DIR}
    USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
endforeach()
