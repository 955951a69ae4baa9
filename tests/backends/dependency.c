/* A library that is no plugin. One build of the fake needs it, and is not told where it is. */
__attribute__((visibility("default"))) const int fake_dependency = 1;
