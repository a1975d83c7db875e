add_library(report
    bench_report.c
    gum_rows.c
    history.c
    page.c
    plot.c
    report.c
    report_plots.c
    result_csv.c
    result_fields.c
    result_rows.c
    result_tables.c
    table.c
    text.c
)
target_link_libraries(report PUBLIC coordinator)
