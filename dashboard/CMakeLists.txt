set(type_.css text/css)
set(type_.html text/html)
set(type_.js text/javascript)
set(type_.json application/json)
set(type_.svg image/svg+xml)

macro(add_asset path source)
    get_filename_component(ending ${source} LAST_EXT)
    set(bytes "(const unsigned char[]){\n#embed \"${source}\"\n}")
    string(APPEND listing "{\"${path}\", \"${type_${ending}}\", ${bytes}, sizeof ${bytes}},\n")
endmacro()

file(GLOB_RECURSE pages CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/page
    page/*.css page/*.html page/*.js page/*.svg)
foreach(page ${pages})
    add_asset(/${page} ${CMAKE_CURRENT_SOURCE_DIR}/page/${page})
endforeach()

# Debian packages the libraries.
find_path(ULAM_JAVASCRIPT chart.js/chart.min.js PATHS /usr/share/javascript
    REQUIRED NO_CMAKE_FIND_ROOT_PATH)
foreach(library
        chart.js/chart.min.js
        codemirror/addon/mode/simple.js
        codemirror/lib/codemirror.css
        codemirror/lib/codemirror.js)
    add_asset(/libraries/${library} ${ULAM_JAVASCRIPT}/${library})
endforeach()

file(GLOB examples CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/examples/*.json)
foreach(example ${examples})
    add_asset(/${example} ${PROJECT_SOURCE_DIR}/${example})
endforeach()
list(JOIN examples "\", \"" quoted)
file(CONFIGURE OUTPUT examples.json CONTENT "[\"${quoted}\"]\n")
add_asset(/examples.json ${CMAKE_CURRENT_BINARY_DIR}/examples.json)

file(CONFIGURE OUTPUT assets.inc CONTENT "${listing}")

add_library(dashboard assets.c tabs.c)
target_include_directories(dashboard PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(dashboard PUBLIC http PRIVATE browser worker)
