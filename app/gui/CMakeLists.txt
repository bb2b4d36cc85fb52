graphstep_glob(sources ${CMAKE_CURRENT_SOURCE_DIR})
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")

# Everything but main(), so that tests drive the same window that users get.
add_library(graphstep-window STATIC ${sources})
graphstep_product(graphstep-window)
graphstep_precompile(graphstep-window ${GRAPHSTEP_QT_HEADERS})
add_dependencies(graphstep-window graphstep-engine)
set_target_properties(graphstep-window PROPERTIES AUTOMOC ON AUTOGEN_ORIGIN_DEPENDS OFF)
# Under Ninja, AUTOMOC would not notice a header that the glob has added.
file(REMOVE ${CMAKE_CURRENT_BINARY_DIR}/graphstep-window_autogen/timestamp)
target_link_libraries(graphstep-window PUBLIC graphstep-viewers graphstep-executors)
set_source_files_properties(application.cpp PROPERTIES COMPILE_DEFINITIONS GRAPHSTEP_VERSION="${PROJECT_VERSION}")

set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB bundled CONFIGURE_DEPENDS ${resources}/icons/*.svg ${resources}/examples/*)
qt_add_resources(graphstep-window bundled PREFIX / BASE ${resources} FILES ${bundled})

add_executable(graphstep-gui main.cpp)
graphstep_product(graphstep-gui)
target_link_libraries(graphstep-gui PRIVATE graphstep-window)
