# test_installed.py builds this against an installation. Building it here shows it to the linters.
add_executable(package_consumer consumer/consumer.c)
target_link_libraries(package_consumer PRIVATE gb::gb)
set_target_properties(package_consumer PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
