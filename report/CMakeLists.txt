# The page carries its style sheet and its script inside it.
set(assets "#include \"report/page/assets.h\"\n")
foreach(name page.css board.js)
    file(READ page/${name} bytes HEX)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes ${bytes})
    string(MAKE_C_IDENTIFIER ${name} symbol)
    string(TOUPPER ${symbol} symbol)
    string(APPEND assets "const char ${symbol}[] = {${bytes}0};\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
endforeach()
file(GENERATE OUTPUT assets.c CONTENT "${assets}")

add_library(ufm_report STATIC
    ${CMAKE_CURRENT_BINARY_DIR}/assets.c
    escape.c json.c latex.c phrase.c report.c sheet.c verdict.c
    analysis/covariance.c analysis/json.c analysis/network.c analysis/text.c analysis/ufm_advice.c
    best/brief.c best/columns.c best/extras.c best/json.c best/paper.c best/print.c best/sheets.c best/wording.c
    page/axes.c page/board.c page/chart.c page/curves.c page/scatter.c page/winners.c
    page/model.c page/model_charts.c page/predictions.c page/target_curves.c
    page/findings.c page/gallery.c page/gnuplot.c page/html.c page/layout.c page/output.c page/page.c
    page/plots.c page/tables.c page/ticks.c)
target_link_libraries(ufm_report PUBLIC ufm_answer dependency::jansson PRIVATE ufm_data ufm_version dependency::lapacke)
