add_library(ufm_report STATIC
    escape.c json.c latex.c phrase.c report.c sheet.c verdict.c
    analysis/covariance.c analysis/json.c analysis/network.c analysis/text.c analysis/ufm_advice.c
    best/brief.c best/columns.c best/extras.c best/json.c best/paper.c best/print.c best/sheets.c best/wording.c
    page/axes.c page/board.c page/chart.c page/curves.c page/scatter.c page/winners.c
    page/model.c page/model_charts.c page/predictions.c page/target_curves.c
    page/findings.c page/gallery.c page/gnuplot.c page/html.c page/layout.c page/output.c page/page.c
    page/plots.c page/tables.c page/ticks.c)
target_link_libraries(ufm_report PUBLIC ufm_answer dependency::jansson PRIVATE ufm_data ufm_version dependency::lapacke)

# The page carries its style sheet and its script inside it.
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
embed_text(ufm_report PAGE_CSS page/page.css)
embed_text(ufm_report BOARD_JS page/board.js)
