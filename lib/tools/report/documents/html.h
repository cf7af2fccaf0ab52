/* The self-contained page around a JSON document. share/page/main.js chooses how to draw it. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Both return false when memory runs out. */
typedef bool html_document_writer(FILE *out, const void *source);
bool html_write_page(FILE *out, html_document_writer *write_document, const void *source);
