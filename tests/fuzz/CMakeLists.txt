# Other builds only compile the target, which keeps it in step with the API.
add_library(fuzz_model_object OBJECT model.c)
target_link_libraries(fuzz_model_object PUBLIC gb::gb)
if(GB_SANITIZE MATCHES fuzzer-no-link)
  add_executable(fuzz_model)
  target_link_libraries(fuzz_model PRIVATE fuzz_model_object)
  target_link_options(fuzz_model PRIVATE -fsanitize=fuzzer)
endif()
