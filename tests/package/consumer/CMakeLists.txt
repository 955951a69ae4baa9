cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C)

find_package(gb 0.1 REQUIRED)

add_executable(consumer consumer.c)
target_link_libraries(consumer PRIVATE gb::gb)
