add_executable(gb_through_c through_c.c)
set_target_properties(gb_through_c PROPERTIES OUTPUT_NAME gb-through-c)
target_link_libraries(gb_through_c PRIVATE gb::gb ${CMAKE_DL_LIBS} m)
