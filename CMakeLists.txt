cmake_minimum_required(VERSION 3.28)
project(graphstep VERSION 0.2.0 DESCRIPTION "A debugger for neural-network graphs" LANGUAGES CXX)

option(GRAPHSTEP_WARNINGS_AS_ERRORS "Fail the build on a warning in the product's sources" OFF)
set(GRAPHSTEP_SANITIZER "" CACHE STRING "address or thread, as the presets sanitize and tsan set it")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # Scanning doubles the work and breaks clang-tidy.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# A worker starts many times, so it must load no library that only its neighbours in an archive need.
add_link_options(LINKER:--as-needed)
# RPATH rather than RUNPATH: it also serves the libraries' own dependencies, and LD_LIBRARY_PATH cannot override it.
add_link_options(LINKER:--disable-new-dtags)

find_package(Threads REQUIRED)
# The compiler may see the header of GNU libiconv even though the C library has iconv too.
find_library(Iconv_LIBRARY NAMES iconv c REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(pugixml CONFIG REQUIRED)
find_package(flatbuffers CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(re2 CONFIG REQUIRED)
find_package(reproc++ CONFIG REQUIRED)
find_package(TBB CONFIG REQUIRED)
find_package(Qt6 REQUIRED COMPONENTS Widgets Svg Test)
pkg_check_modules(Zip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(Edit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(Images REQUIRED IMPORTED_TARGET libpng libjpeg)
pkg_check_modules(XxHash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(Graphviz REQUIRED IMPORTED_TARGET libgvc libcgraph)

# Sets `variable` to the C++ files below the given folders, so a new file needs no line here.
function(graphstep_glob variable)
    list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE sources)
    list(TRANSFORM ARGN APPEND "/*.h" OUTPUT_VARIABLE headers)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${sources} ${headers})
    set(${variable} ${found} PARENT_SCOPE)
endfunction()

# The include root and warnings that every target of the product shares. A program that is built by default is installed.
function(graphstep_product target)
    target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare)
    set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${GRAPHSTEP_WARNINGS_AS_ERRORS})
    get_target_property(type ${target} TYPE)
    get_target_property(on_request ${target} EXCLUDE_FROM_ALL)
    if(type STREQUAL "EXECUTABLE" AND NOT on_request)
        set_property(GLOBAL APPEND PROPERTY GRAPHSTEP_PROGRAMS ${target})
    endif()
endfunction()

# Parsing the standard library and Qt is most of a build's work, so a large target does it once. `ARGN` are more headers.
function(graphstep_precompile target)
    set(standard algorithm array atomic bit chrono cmath cstring filesystem format functional limits map memory mutex
        numeric optional set span string tuple unordered_map unordered_set variant vector)
    set(headers ${standard} ${ARGN})
    list(TRANSFORM headers REPLACE ".+" "<\\0>")
    target_precompile_headers(${target} PRIVATE ${headers})
    # A precompiled header holds its checkout's path. ccache hashes this file instead, so checkouts share their objects.
    file(CONFIGURE OUTPUT CMakeFiles/${target}.dir/cmake_pch.hxx.pch.sum CONTENT "${headers}")
endfunction()
set(GRAPHSTEP_QT_HEADERS QApplication QBoxLayout QDialog QFileDialog QHeaderView QLabel QLineEdit QMenu QMouseEvent
    QPainter QPushButton QTimer QToolBar QToolButton QTreeWidget)

# Generated files that clang-tidy must find before anything is compiled.
add_custom_target(graphstep-generated)

add_subdirectory(core)
add_subdirectory(executors)
add_subdirectory(viewers)
add_subdirectory(app/cli)
add_subdirectory(app/gui)

enable_testing()
add_subdirectory(tests)
add_subdirectory(packaging)
