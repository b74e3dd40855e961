#include "report/page/gallery.h"

#include "report/page/gnuplot.h"
#include "report/page/html.h"

#include <ctype.h>
#include <unistd.h>

enum { MAX_NAME_SIZE = 80 };

// Lower-case letters and digits with single hyphens between, which need no quoting anywhere.
static Phrase free_name(const Output *output, const char *wish) {
    Phrase stem = {""};
    int size = 0;
    for (; *wish && size < MAX_NAME_SIZE; wish++) {
        if (isalnum((unsigned char)*wish))
            stem.text[size++] = (char)tolower((unsigned char)*wish);
        else if (size > 0 && stem.text[size - 1] != '-')
            stem.text[size++] = '-';
    }
    if (size > 0 && stem.text[size - 1] == '-')
        stem.text[size - 1] = '\0';
    Phrase name = stem;
    for (int number = 2; output_has(output, phrase_format("%s.gp", name.text).text); number++)
        name = phrase_format("%s-%d", stem.text, number);
    return name;
}

static Phrase file_name(const Figure *figure, const char *ending) {
    return phrase_format("%s.%s", figure->name.text, ending);
}

// False if memory ran out while they were filled.
static bool free_series(Figure *figure) {
    bool failed = false;
    for (Panel *panel = figure->panels; panel < figure->panels + figure->panel_count; panel++) {
        for (Source source = 0; source < SOURCE_COUNT; source++) {
            for (int series = 0; series < MAX_SERIES; series++) {
                failed |= panel->series[source][series].failed;
                buffer_free(&panel->series[source][series]);
            }
        }
    }
    return !failed;
}

static Status write_sources(Output *output, Figure *figure, Error *error) {
    Buffer script = {0}, data = {0};
    gnuplot_compose(figure, &script, &data);
    data.failed |= !free_series(figure);
    Status status = output_write(output, file_name(figure, "dat").text, &data, error);
    if (status == STATUS_OK)
        status = output_write(output, file_name(figure, "gp").text, &script, error);
    buffer_free(&script);
    buffer_free(&data);
    return status;
}

static void remove_drawings(const Output *output, const Figure *figure) {
    unlink(output_path(output, file_name(figure, "svg").text).text);
    unlink(output_path(output, file_name(figure, "pdf").text).text);
}

static Status draw(Gallery *gallery, const Figure *figure, Error *error) {
    Buffer svg = {0}, pdf = {0};
    Output *output = gallery->output;
    Status status = gnuplot_run(output->folder.text, file_name(figure, "gp").text, error);
    if (status == STATUS_OK)
        status = output_adopt(output, file_name(figure, "svg").text, &svg, error);
    if (status == STATUS_OK)
        status = output_adopt(output, file_name(figure, "pdf").text, &pdf, error);
    if (status != STATUS_OK)
        remove_drawings(output, figure);
    else if (gallery->page->size + svg.size * 4 / 3 <= gallery->room)
        html_embed_svg(gallery->page, &svg, figure->caption.text);
    else
        html_paragraph(gallery->page, "aside", "Only in its files, to keep the page small:");
    buffer_free(&svg);
    buffer_free(&pdf);
    return status;
}

static void put_link(Buffer *page, const Figure *figure, const char *ending, const char *text) {
    buffer_print(page, " <a href=\"%s\">%s</a>", file_name(figure, ending).text, text);
}

Status gallery_add(Gallery *gallery, Figure *figure, Error *error) {
    Buffer *page = gallery->page;
    gallery->figures++;
    figure->name = free_name(gallery->output, figure->name.text);
    TRY(write_sources(gallery->output, figure, error));
    buffer_print(page, "<figure id=\"figure-%s\">\n", figure->name.text);
    bool drawn = gallery->has_gnuplot && gallery->drawing_status == STATUS_OK;
    if (drawn) {
        gallery->drawing_status = draw(gallery, figure, &gallery->drawing_error);
        drawn = gallery->drawing_status == STATUS_OK;
    }
    buffer_print(page, "<figcaption>%s", drawn ? "" : "<b>Not drawn.</b> ");
    html_text(page, figure->caption.text);
    if (drawn) {
        put_link(page, figure, "svg", "SVG");
        put_link(page, figure, "pdf", "PDF");
    }
    put_link(page, figure, "gp", "script");
    put_link(page, figure, "dat", "data");
    buffer_print(page, "</figcaption></figure>\n");
    return STATUS_OK;
}
