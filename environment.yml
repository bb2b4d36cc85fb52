# The compiler and libraries that build graphstep. ./dev installs them.
name: graphstep
channels:
  - conda-forge
dependencies:
  - cxx-compiler=2.0
  - cmake=4.4
  - ninja=1.13
  - ccache=4
  - mold=2
  - pkg-config=0.29
  - qt6-main=6.12
  - libopengl-devel=1.7
  - graphviz=14.1
  - pugixml=1.15
  - libprotobuf=7.35
  - libonnx=1.22
  - zlib=1.3
  - libzip=1
  - xxhash=0.8
  - libedit=3.1
  - libpng=1.6
  - libjpeg-turbo=3
  - nlohmann_json=3.12
  - eigen=5.0
  - flatbuffers=25.12
  - cli11=2.7
  - reproc-cpp=14
  - re2=2025
  - tbb-devel=2023
  # The real engines, which are loaded at run time.
  - onnxruntime-cpp=1.24.*=*cpu*
  - libopenvino=2026.4
  - libopenvino-intel-cpu-plugin=2026.4
  - libopenvino-ir-frontend=2026.4
  - libopenvino-onnx-frontend=2026.4
  - clang-tools=22
  - clang-22=22
