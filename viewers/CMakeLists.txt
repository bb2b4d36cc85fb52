graphstep_glob(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(graphstep-viewers STATIC ${sources})
graphstep_product(graphstep-viewers)
graphstep_precompile(graphstep-viewers ${GRAPHSTEP_QT_HEADERS})
set_target_properties(graphstep-viewers PROPERTIES AUTOMOC ON AUTOGEN_ORIGIN_DEPENDS OFF)
# AUTOMOC misses a header that is only added; adding one reconfigures, so make it look again then.
file(REMOVE ${CMAKE_CURRENT_BINARY_DIR}/graphstep-viewers_autogen/timestamp)
target_link_libraries(graphstep-viewers PUBLIC graphstep-core graphstep-layout Qt6::Widgets Qt6::Svg)
