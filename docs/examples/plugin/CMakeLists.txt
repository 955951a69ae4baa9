cmake_minimum_required(VERSION 3.25)
project(gb_example LANGUAGES C)

find_package(gb REQUIRED)

# The file is libgb_example.so, which makes the backend's name "example".
add_library(gb_example MODULE example.c)
set_target_properties(gb_example PROPERTIES C_STANDARD 11 C_VISIBILITY_PRESET hidden)
target_link_libraries(gb_example PRIVATE gb::abi m)
# A fused multiply-add would change the last bit of some probabilities.
target_compile_options(gb_example PRIVATE -ffp-contract=off)
