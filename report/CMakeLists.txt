add_library(ufm_report STATIC
    escape.c json.c phrase.c report.c sheet.c study.c variants.c verdict.c
    analysis/advice.c analysis/covariance.c analysis/json.c analysis/text.c
    best/advice.c best/answer.c best/columns.c best/interval.c best/json.c best/ranking.c best/ridge.c
    best/print.c best/sheets.c best/wording.c
    page/findings.c page/gallery.c page/gnuplot.c page/html.c page/layout.c page/output.c page/page.c
    page/plots.c page/tables.c page/ticks.c)
target_link_libraries(ufm_report PUBLIC ufm_results dependency::jansson PRIVATE ufm_data ufm_version dependency::lapacke)
