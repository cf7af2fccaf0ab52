/* The map of ranks to CPUs in the text report. Hosts that are laid out alike share a line. */
#pragma once

#include "tools/report/text/page.h"

void page_add_placement(struct page *page, const struct summary *summary);
