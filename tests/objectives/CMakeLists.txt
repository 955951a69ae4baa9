gb_add_test(objectives examples.cpp formulas.cpp loop.cpp metrics.cpp objectives.cpp)
