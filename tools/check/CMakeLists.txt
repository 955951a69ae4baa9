add_library(gb_check STATIC
  check.c compare.c guard.c timing.c trial.c
  draw/derivatives.c draw/examples.c draw/forest.c draw/options.c draw/resident.c draw/table.c
  slots/bins.c slots/grower.c slots/growth.c slots/inference.c slots/memory.c slots/model.c
  slots/objective.c slots/resident.c slots/sharing.c)
target_include_directories(gb_check PUBLIC .)
target_link_libraries(gb_check PUBLIC gb::gb PRIVATE gb_base m)
