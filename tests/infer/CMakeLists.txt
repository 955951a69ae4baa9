gb_add_test(infer explanations.cpp inference.cpp)

if(GB_OPENMP)
  add_test(NAME infer_baseline COMMAND test_infer --gtest_brief=1 --gtest_filter=*/omp)
  set_tests_properties(infer_baseline PROPERTIES ENVIRONMENT GB_CPU_ISA=baseline)
endif()
