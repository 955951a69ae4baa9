# The compilers and libraries of a release. The sysroot sets the oldest glibc that it runs on, and
# CUDA 12 supports older GPUs and drivers than CUDA 13 does.
channels: [conda-forge]
dependencies:
  - sysroot_linux-64=2.28
  - gcc_linux-64=13
  - gxx_linux-64=13
  - cuda-nvcc=12.9
  - cuda-cudart-static
  - json-c
  - zlib
  - xxhash
  - dlpack
  - python=3.11
  - pip
  - scikit-build-core
  - auditwheel
  - patchelf
