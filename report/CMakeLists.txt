add_library(ufm_report STATIC
    json.c report.c study.c variants.c verdict.c
    analysis/advice.c analysis/covariance.c analysis/json.c analysis/text.c
    page/findings.c page/gallery.c page/gnuplot.c page/html.c page/layout.c page/output.c page/page.c page/phrase.c
    page/plots.c page/sheet.c page/tables.c page/ticks.c)
target_link_libraries(ufm_report PUBLIC ufm_results dependency::jansson PRIVATE ufm_data ufm_version)
