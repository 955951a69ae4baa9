gb_add_plugin(reference bins.c grower.c interventional.c objective.c paths.c
  plugin.c predict.c search.c shap.c)
target_link_libraries(gb_reference PRIVATE m)
