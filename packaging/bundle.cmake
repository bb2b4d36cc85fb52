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

if(POLICY CMP0207)
    cmake_policy(SET CMP0207 NEW)
endif()
# The C library is the system's.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} MODULES ${plugins} RESOLVED_DEPENDENCIES_VAR libraries
    DIRECTORIES "${environment}/lib"
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|dl|m|pthread|resolv|rt|util)\\.so" "^libgraphstep-")
foreach(library IN LISTS libraries)
    cmake_path(IS_PREFIX environment "${library}" NORMALIZE is_from_environment)
    if(NOT is_from_environment)
        message(FATAL_ERROR "${library} is needed, but is no part of ${environment}")
    endif()
    # A wheel cannot hold links, so each library takes the name that the loader asks for.
    file(REAL_PATH "${library}" content)
    cmake_path(GET library FILENAME name)
    file(INSTALL "${content}" DESTINATION "${bundle}" RENAME "${name}")
endforeach()

# core/platform/process.cpp points the libraries at these.
file(INSTALL "${environment}/fonts/DejaVuSans.ttf" DESTINATION "${bundle}/fonts")
file(INSTALL "${environment}/share/X11/locale" DESTINATION "${bundle}")
file(REAL_PATH "${environment}/share/X11/xkb" keyboards)
file(INSTALL "${keyboards}/" DESTINATION "${bundle}/xkb")

# This build of ncurses names its folders in hexadecimal, so it cannot read the system's.
file(GLOB terminals RELATIVE "${environment}/share/terminfo" "${environment}/share/terminfo/*/*")
list(FILTER terminals INCLUDE REGEX "/(alacritty|foot|linux|rxvt|screen|tmux|vt100|vt220|xterm)(-256color)?$")
foreach(terminal IN LISTS terminals)
    file(REAL_PATH "${environment}/share/terminfo/${terminal}" entry)
    cmake_path(GET terminal PARENT_PATH folder)
    cmake_path(GET terminal FILENAME name)
    file(INSTALL "${entry}" DESTINATION "${bundle}/terminfo/${folder}" RENAME "${name}")
endforeach()

set(bundled ${libraries} ${plugins} "${environment}/fonts/DejaVuSans.ttf" "${environment}/share/X11/xkb/rules/evdev")

# Conda's compiler adds its own folder to every search path, and CMake leaves it there.
set(installed "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
file(GLOB binaries "${installed}/bin/graphstep*" "${installed}/lib/libgraphstep-*" "${installed}/lib/glibc-hwcaps/*/libgraphstep-*")
foreach(binary IN LISTS binaries)
    file(READ_ELF "${binary}" RPATH folders)
    list(FILTER folders INCLUDE REGEX "^\\$ORIGIN")
    list(JOIN folders ":" folders)
    file(RPATH_SET FILE "${binary}" NEW_RPATH "${folders}")
endforeach()
