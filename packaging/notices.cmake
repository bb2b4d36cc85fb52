# Runs at install time, after bundle.cmake. Lists the conda packages that own the `bundled` files or are compiled into
# graphstep, and copies their licence texts.
set(documents "${CMAKE_INSTALL_PREFIX}/share/doc/graphstep")
set(compiled_in cli11 eigen nlohmann_json)
# Texts that only a package which is not bundled carries: FreeType's, and the GPL on which the LGPL and GCC's runtime
# exception build.
set(texts_only freetype ld_impl_linux-64)

file(REAL_PATH "${environment}" root)
set(owned_paths "")
foreach(path IN LISTS bundled)
    file(REAL_PATH "${path}" path)
    cmake_path(RELATIVE_PATH path BASE_DIRECTORY "${root}")
    list(APPEND owned_paths "\"${path}\"")
endforeach()
list(JOIN owned_paths "|" owns_a_file)
string(REGEX REPLACE "[.+]" "\\\\\\0" owns_a_file "${owns_a_file}")

set(rows "")
file(GLOB records "${environment}/conda-meta/*.json")
foreach(record IN LISTS records)
    string(REGEX REPLACE "^.*/(.+)-[^-]+-[^-]+$" "\\1" name "${record}")
    file(READ "${record}" json)
    if(NOT (name IN_LIST compiled_in OR name IN_LIST texts_only OR json MATCHES "${owns_a_file}"))
        continue()
    endif()
    foreach(key version build license extracted_package_dir)
        string(JSON ${key} GET "${json}" ${key})
    endforeach()
    if(NOT EXISTS "${extracted_package_dir}/info")
        message(FATAL_ERROR "The licence of ${name} has left the package cache; delete ${environment} and build again")
    endif()
    file(GLOB texts "${extracted_package_dir}/info/licenses/*" "${extracted_package_dir}/share/licenses/*")
    if(name STREQUAL "ld_impl_linux-64")
        file(INSTALL "${extracted_package_dir}/info/licenses/COPYING3" DESTINATION "${documents}/licences" RENAME GPL-3.0)
    elseif(texts)
        file(INSTALL ${texts} DESTINATION "${documents}/licences/${name}")
    endif()
    if(NOT name IN_LIST texts_only)
        string(APPEND rows "| ${name} | ${version} | ${build} | ${license} |\n")
    endif()
endforeach()

file(WRITE "${scratch}/THIRD-PARTY.md" "# Third-party software

graphstep comes with these conda-forge packages' libraries and data in `lib/graphstep`, or with their headers compiled
in. Their licence texts are in `licences/`; the font holds its own. Each package's recipe, in its conda-forge feedstock,
names its source and patches. The libraries are linked dynamically, and you may replace them with your own builds.

Portions of this software are copyright the FreeType Project, and it is based in part on the work of the Independent
JPEG Group.

| Package | Version | Build | Licence |
|---|---|---|---|
${rows}")
file(INSTALL "${scratch}/THIRD-PARTY.md" DESTINATION "${documents}")
