# Cross-compiles for AArch64 with Debian's g++-aarch64-linux-gnu. The core needs json-c, and the
# command zlib and utf8proc, for that architecture, either installed or under CMAKE_PREFIX_PATH.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(ZLIB_USE_STATIC_LIBS ON)
