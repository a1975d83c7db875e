#include "report/page.h"

#include "report/text.h"

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n"
    "<style>\n"
    "body { font: 15px/1.45 system-ui, sans-serif; color: #1c2230; background: #fff;\n"
    "       max-width: 72em; margin: 2em auto; padding: 0 1.5em }\n"
    "h1 { margin-bottom: 0; overflow-wrap: anywhere }\n"
    "h2 { font-size: 1.15em; margin-top: 1.8em; border-bottom: 1px solid #c9cedb }\n"
    "table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .2em 1.6em .2em 0; text-align: left; border-bottom: 1px solid #e6e9f0 }\n"
    ".number { text-align: right }\n"
    ".warning { border-left: 4px solid #c2410c; background: #fff4ec; padding: .5em .8em }\n"
    "pre { background: #f4f6fa; padding: .8em; white-space: pre-wrap; overflow-wrap: anywhere }\n"
    "figure { display: inline-block; vertical-align: top; width: 34em; max-width: 100%;\n"
    "         margin: .8em 1em .8em 0; break-inside: avoid }\n"
    "figure img { width: 100%; image-rendering: pixelated }\n"
    "figcaption { color: #555e72; font-size: .9em }\n"
    ".legend { height: .8em; print-color-adjust: exact }\n"
    "svg { font-size: 11px; fill: currentColor }\n"
    "svg path { stroke: currentColor; stroke-linecap: round }\n"
    ".middle { text-anchor: middle } .end { text-anchor: end }\n"
    "svg .grid { stroke: #e6e9f0 } svg .bar { fill: #7fa6dc; stroke: #fff; stroke-width: .4 }\n"
    "svg .rule { stroke: #c2410c; stroke-dasharray: 5 4 }\n"
    ".dot { stroke-width: 4 } .error { opacity: .45; stroke-width: 2 }\n"
    ".colour0 { color: #1f5fbf } .colour1 { color: #c2410c } .colour2 { color: #15803d }\n"
    ".colour3 { color: #8b3fc0 } .colour4 { color: #a37a00 } .colour5 { color: #0e8a9a }\n"
    "</style>\n";

void page_add(GString *page, const char *tag, const char *attributes, const char *text) {
    g_autofree char *safe = text_html(text);
    g_string_append_printf(page, "<%s%s>%s</%s>\n", tag, attributes, safe, tag);
}

GString *page_begin(const char *title) {
    GString *page = g_string_new(head);
    page_add(page, "title", "", title);
    page_add(page, "h1", "", title);
    return page;
}

GBytes *page_finish(GString *page) {
    g_string_append(page, "</html>\n");
    return g_string_free_to_bytes(page);
}
