add_library(gb_test_support STATIC support.cpp)
target_include_directories(gb_test_support PUBLIC .)
target_link_libraries(gb_test_support PUBLIC gb::gb Threads::Threads)
