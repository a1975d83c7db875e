find_library(CSV_LIBRARY csv REQUIRED)
add_library(sheet
    columns.c
    decimal_mark.c
    grid.c
    numeral.c
    outline.c
    separator.c
    sheet.c
)
target_link_libraries(sheet PUBLIC proto PRIVATE ${CSV_LIBRARY})
