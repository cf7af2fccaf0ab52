/* Some editors begin a UTF-8 file with these bytes, which are no part of its text. */
#pragma once

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
