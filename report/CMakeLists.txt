add_library(report
    bench_report.c
    history.c
    page.c
    plot.c
    report.c
    report_plots.c
    result_csv.c
    result_fields.c
    result_tables.c
    table.c
    text.c
)
target_link_libraries(report PUBLIC coordinator)
