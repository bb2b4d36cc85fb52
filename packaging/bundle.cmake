# Runs at install time. Copies what `programs` need from the conda `environment` into lib/graphstep, and lists those
# files in `bundled`. Conda's libraries find each other by relative paths, so none needs patching.
set(bundle "${CMAKE_INSTALL_PREFIX}/lib/graphstep")

set(plugins
    iconengines/libqsvgicon.so imageformats/libqsvg.so
    platforminputcontexts/libcomposeplatforminputcontextplugin.so platformthemes/libqxdgdesktopportal.so
    platforms/libqoffscreen.so platforms/libqwayland.so platforms/libqxcb.so
    wayland-decoration-client/libbradient.so wayland-shell-integration/libxdg-shell.so)
foreach(plugin IN LISTS plugins)
    cmake_path(GET plugin PARENT_PATH kind)
    file(INSTALL "${environment}/lib/qt6/plugins/${plugin}" DESTINATION "${bundle}/qt6/plugins/${kind}")
endforeach()
list(TRANSFORM plugins PREPEND "${environment}/lib/qt6/plugins/")

# The C library is the system's.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} MODULES ${plugins} RESOLVED_DEPENDENCIES_VAR libraries
    DIRECTORIES "${environment}/lib"
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|resolv|rt|util)\\.so" "^libgraphstep-")
foreach(library IN LISTS libraries)
    cmake_path(IS_PREFIX environment "${library}" NORMALIZE is_from_environment)
    if(NOT is_from_environment)
        message(FATAL_ERROR "${library} is needed, but is no part of ${environment}")
    endif()
    file(INSTALL "${library}" DESTINATION "${bundle}" FOLLOW_SYMLINK_CHAIN)
endforeach()

# core/base/linux.cpp points the libraries at these.
file(INSTALL "${environment}/fonts/DejaVuSans.ttf" DESTINATION "${bundle}/fonts")
file(INSTALL "${environment}/share/X11/locale" DESTINATION "${bundle}")
file(INSTALL "${environment}/share/X11/xkb/" DESTINATION "${bundle}/xkb")

set(bundled ${libraries} ${plugins} "${environment}/fonts/DejaVuSans.ttf" "${environment}/share/X11/xkb/rules/evdev")
